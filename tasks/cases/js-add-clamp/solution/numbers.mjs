export function double(value) {
  return value * 2;
}

export function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}
