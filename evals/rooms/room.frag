#version 330
uniform sampler2D paint; uniform sampler3D shade; uniform vec3 color, eye, extent, lamp, tint;
uniform float id; uniform bool labels; in vec3 p, n; in vec2 t; in float depth; out vec4 result;
void main() {
  vec4 base = texture(paint, t); if (base.a < 0.5) discard;
  if (labels) { result = vec4(id, depth, 0, 1); return; }
  vec3 v = normalize(eye - p), m = normalize(n); if (dot(m, v) < -0.2) m = -m;
  vec2 open = texture(shade, (p + 0.11 * m) / extent).rg;
  vec3 l = normalize(lamp - p); float fall = 1.0 / (1.0 + 0.05 * dot(lamp - p, lamp - p));
  float light = open.r * (0.42 + 0.10 * m.z + 0.06 * m.x) + 0.75 * open.g * fall * max(dot(m, l), 0.0);
  float gloss = 0.07 * open.g * pow(max(dot(m, normalize(l + v)), 0.0), 30.0);
  result = vec4(pow(tint * (pow(base.rgb * color, vec3(2.2)) * light + gloss + 0.004), vec3(1 / 2.2)), 1);
}
