"""The dissertation's own networks for lids and for points, as the baseline for MeiboDesk's."""
