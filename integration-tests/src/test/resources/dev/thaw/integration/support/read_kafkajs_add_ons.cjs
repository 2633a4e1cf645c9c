// Runs read_kafkajs.cjs with the codecs that KafkaJS leaves to other packages.

const { dirname, join } = require("node:path");

const library = process.argv[2];
const beside = (name) => require(join(dirname(library), name));
const { CompressionCodecs, CompressionTypes } = require(library);

/** @param {string} name of a package whose `decompress` takes and returns bytes */
function decoder(name) {
  return () => ({ decompress: async (bytes) => Buffer.from(beside(name).decompress(bytes)) });
}

CompressionCodecs[CompressionTypes.Snappy] = beside("kafkajs-snappy");
CompressionCodecs[CompressionTypes.LZ4] = decoder("lz4js");
CompressionCodecs[CompressionTypes.ZSTD] = decoder("fzstd");

require("./read_kafkajs.cjs");
