#!/bin/sh
# Adds this folder's MeiboDesk to your menu and your commands. With --remove, takes it out again.
set -eu
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/meibodesk.desktop
icon=$data/icons/hicolor/scalable/apps/meibodesk.svg
commands=$HOME/.local/bin

case ${1-} in
"") ;;
--remove)
    rm -f "$entry" "$icon"
    for name in meibodesk meibodesk-python; do
        if [ "$(readlink "$commands/$name")" = "$here/$name" ]; then rm "$commands/$name"; fi
    done
    echo "MeiboDesk is out of the menu, and $here can be deleted. Studies and settings are kept."
    exit
    ;;
*)
    echo "Usage: install.sh [--remove]" >&2
    exit 2
    ;;
esac

mkdir -p "$(dirname "$entry")" "$(dirname "$icon")" "$commands"
cp "$here/meibodesk.svg" "$icon"
ln -sf "$here/meibodesk" "$here/meibodesk-python" "$commands"
# A menu entry's command is escaped twice: as an argument, then as a value.
# shellcheck disable=SC2016
quoted=$(printf '%s' "$here/meibodesk" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
cat >"$entry" <<END
[Desktop Entry]
Type=Application
Name=MeiboDesk
Comment=Outline and measure meibomian glands and teeth
Exec="$quoted" %F
Icon=meibodesk
Categories=Science;MedicalSoftware;
StartupWMClass=MeiboDesk
END
echo "MeiboDesk is in the menu. It runs from $here, so keep that folder."

if command -v nvidia-smi >/dev/null; then
    "$here/meibodesk" install-cuda || true
fi
