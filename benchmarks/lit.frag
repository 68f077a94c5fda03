#version 330
uniform sampler2D image;
uniform vec4 lights[16];
in vec2 uv;
out vec4 color;

void main() {
    vec3 albedo = texture(image, uv).rgb;
    vec3 normal = normalize(vec3(albedo.rg - 0.5, 1));
    vec3 total = 0.05 * albedo;
    for (int i = 0; i < 8; i++) {
        vec3 toward = lights[2 * i].xyz - vec3(uv, 0);
        vec3 direction = normalize(toward);
        vec3 halfway = normalize(direction + vec3(0, 0, 1));
        float diffuse = max(dot(normal, direction), 0.0);
        float specular = pow(max(dot(normal, halfway), 0.0), 32.0);
        total += (albedo * diffuse + specular) * lights[2 * i + 1].rgb / (1 + 8 * dot(toward, toward));
    }
    color = vec4(total, 1);
}
