"""A scan as a pyqtgraph item. Unlike pyqtgraph's own mesh it is well lit, and can repaint a few faces at a time."""

import numpy as np
from OpenGL import GL
from pyqtgraph.opengl.GLGraphicsItem import GLGraphicsItem
from PySide6.QtOpenGL import QOpenGLShader, QOpenGLShaderProgram

from meibodesk.arrays import Array
from meibodesk.jaws.scan import Scan

# Light comes from over the viewer's shoulder, so whatever is looked at is lit. It is worked out for each vertex, as
# that is several times quicker when a processor does the drawing.
_VERTEX_SHADER = """
attribute vec3 position, normal, colour;
uniform mat4 view, projection;
varying vec3 shade;
void main() {
    vec3 facing = (view * vec4(normal, 0.0)).xyz;
    facing *= facing.z < 0.0 ? -1.0 : 1.0;
    float key = max(dot(facing, vec3(-0.30, 0.40, 0.866)), 0.0);
    float fill = max(dot(facing, vec3(0.70, -0.30, 0.648)), 0.0);
    shade = colour * (0.22 + 0.66 * key + 0.16 * fill) + 0.16 * pow(key, 40.0);
    gl_Position = projection * view * vec4(position, 1.0);
}
"""
_FRAGMENT_SHADER = "varying vec3 shade; void main() { gl_FragColor = vec4(shade, 1.0); }"
_ATTRIBUTES = {"position": GL.GL_FLOAT, "normal": GL.GL_FLOAT, "colour": GL.GL_UNSIGNED_BYTE}


class SurfaceItem(GLGraphicsItem):  # type: ignore[misc]
    """Arrays wait until the next painting to be sent, as only then is the context current."""

    def __init__(self) -> None:
        super().__init__()
        self.drawn, self.point_size = "", 2.0
        self._arrays: dict[str, Array] = {}
        self._unsent: set[str] = set()
        self._buffers: dict[str, int] = {}
        self._program: QOpenGLShaderProgram | None = None

    def set_scan(self, scan: Scan) -> None:
        self.set_arrays(position=scan.vertices, normal=scan.normals)

    def set_arrays(self, **arrays: Array) -> None:
        """The attributes, and under any other name faces or points for `drawn` to choose from."""
        self._arrays |= {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        self._unsent |= arrays.keys()

    def forget_context(self) -> None:
        self._buffers, self._program, self._unsent = {}, None, set(self._arrays)

    def paint(self) -> None:
        if self.drawn not in self._arrays or not len(elements := self._arrays[self.drawn]):
            return
        program = self._program = self._program or _program()
        program.bind()
        program.setUniformValue(program.uniformLocation("view"), self.modelViewMatrix())
        program.setUniformValue(program.uniformLocation("projection"), self.projectionMatrix())
        for place, (name, kind) in enumerate(_ATTRIBUTES.items()):
            self._bind(name, GL.GL_ARRAY_BUFFER)
            GL.glVertexAttribPointer(place, 3, kind, True, self._arrays[name].strides[0], None)
            GL.glEnableVertexAttribArray(place)
        self._bind(self.drawn, GL.GL_ELEMENT_ARRAY_BUFFER)
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glDepthFunc(GL.GL_LEQUAL)  # so that a face can be painted over itself
        GL.glPointSize(self.point_size)
        GL.glDrawElements(
            GL.GL_TRIANGLES if elements.shape[1] == 3 else GL.GL_POINTS, elements.size, GL.GL_UNSIGNED_INT, None
        )
        program.release()

    def _bind(self, name: str, target: int) -> None:
        if name not in self._buffers:
            self._buffers[name] = GL.glGenBuffers(1)
        GL.glBindBuffer(target, self._buffers[name])
        if name in self._unsent:
            GL.glBufferData(target, self._arrays[name], GL.GL_DYNAMIC_DRAW)
            self._unsent.remove(name)


def _program() -> QOpenGLShaderProgram:
    program = QOpenGLShaderProgram()
    program.addShaderFromSourceCode(QOpenGLShader.ShaderTypeBit.Vertex, _VERTEX_SHADER)
    program.addShaderFromSourceCode(QOpenGLShader.ShaderTypeBit.Fragment, _FRAGMENT_SHADER)
    for place, name in enumerate(_ATTRIBUTES):
        program.bindAttributeLocation(name, place)
    program.link()
    return program
