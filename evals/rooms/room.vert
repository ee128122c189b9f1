#version 330
uniform mat4 camera; in vec3 xyz, normal; in vec2 uv; out vec3 p, n; out vec2 t; out float depth;
void main() { p = xyz; n = normal; t = uv; gl_Position = camera * vec4(xyz, 1); depth = gl_Position.w; }
