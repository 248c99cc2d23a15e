// V8 trusts the bytecode that it is given, and crashes on that of another build of Node, even one
// with the same V8. So each file starts with a checksum that ties it to its source and its Node.
const { statSync } = require("node:fs");
const { crc32 } = require("node:zlib");

const { size, mtimeMs } = statSync(process.execPath);
const thisNode = crc32([process.version, process.arch, size, mtimeMs].join());

const checksum = (source, bytecode) => crc32(bytecode, crc32(source, thisNode));

exports.seal = (source, bytecode) => {
  const file = Buffer.concat([Buffer.alloc(4), bytecode]);
  file.writeUInt32BE(checksum(source, bytecode));
  return file;
};

/** The bytecode in `file`, if it is safe to run here. */
exports.unseal = (source, file) => {
  const bytecode = file.subarray(4);
  return file.length > 4 && file.readUInt32BE() === checksum(source, bytecode)
    ? bytecode
    : undefined;
};
