// The report's data, as packing.py wrote them.

const ARRAYS = {
  $float64: Float64Array,
  $float32: Float32Array,
  $uint8: Uint8Array,
  $uint16: Uint16Array,
  $uint32: Uint32Array,
};

function unpacked(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(unpacked);
  for (const key in value) {
    if (key in ARRAYS) {
      const text = atob(value[key]);
      const bytes = new Uint8Array(text.length);
      for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
      return new ARRAYS[key](bytes.buffer);
    }
    value[key] = unpacked(value[key]);
  }
  return value;
}

const data = unpacked(JSON.parse(document.getElementById("data").textContent));
