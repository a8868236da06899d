// A zip file without compression, so that a saved catalogue can hand over a legend with no node behind it.

const FIRST_OF_1980 = 0x21;

function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (0xedb88320 & -(crc & 1));
  }
  return ~crc;
}

const two = (value) => [value & 255, (value >>> 8) & 255];
const four = (value) => [...two(value), ...two(value >>> 16)];

/** Return a Blob of files, each as [ASCII name, bytes]. */
export function zipOf(files) {
  const parts = [];
  const directory = [];
  let offset = 0;
  for (const [name, bytes] of files) {
    const letters = [...new TextEncoder().encode(name)];
    const sizes = [crc32(bytes), bytes.length, bytes.length].flatMap(four);
    const facts = [...[20, 0, 0, 0, FIRST_OF_1980].flatMap(two), ...sizes, ...[letters.length, 0].flatMap(two)];
    const head = Uint8Array.from([...four(0x04034b50), ...facts, ...letters]);
    directory.push(...four(0x02014b50), ...two(20), ...facts, ...Array(10).fill(0), ...four(offset), ...letters);
    parts.push(head, bytes);
    offset += head.length + bytes.length;
  }
  const counts = [0, 0, files.length, files.length].flatMap(two);
  const end = [...four(0x06054b50), ...counts, ...four(directory.length), ...four(offset), ...two(0)];
  return new Blob([...parts, Uint8Array.from([...directory, ...end])], { type: "application/zip" });
}
