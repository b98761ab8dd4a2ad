name: 样本
version: 20240101
command: it
default:
  - "{$x}\n{%x} [1d6] \u732b"
  - |
    ::2::{y}
x: &both [a, 'b', {c: d}]
y: *both
