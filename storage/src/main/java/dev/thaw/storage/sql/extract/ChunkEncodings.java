package dev.thaw.storage.sql.extract;

import static org.apache.parquet.hadoop.metadata.CompressionCodecName.BROTLI;
import static org.apache.parquet.hadoop.metadata.CompressionCodecName.GZIP;
import static org.apache.parquet.hadoop.metadata.CompressionCodecName.LZ4_RAW;
import static org.apache.parquet.hadoop.metadata.CompressionCodecName.SNAPPY;
import static org.apache.parquet.hadoop.metadata.CompressionCodecName.UNCOMPRESSED;
import static org.apache.parquet.hadoop.metadata.CompressionCodecName.ZSTD;

import java.util.Set;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** The codecs and encodings that DuckDB reads as the generic reader does. */
final class ChunkEncodings {
  private static final Set<CompressionCodecName> CODECS =
      Set.of(UNCOMPRESSED, SNAPPY, GZIP, ZSTD, BROTLI, LZ4_RAW);

  private ChunkEncodings() {}

  /** {@code leaf} is the chunk's column in the extract. */
  static void requireReadable(ColumnChunkMetaData chunk, ColumnDescriptor leaf) {
    if (!CODECS.contains(chunk.getCodec())
        || !chunk.getEncodings().stream().allMatch(each -> isReadable(each, chunk, leaf))) {
      throw new NotExtractableException(
          "column %s has %s and %s"
              .formatted(chunk.getPath().toDotString(), chunk.getCodec(), chunk.getEncodings()));
    }
  }

  @SuppressWarnings("deprecation") // Files still have the deprecated encodings.
  private static boolean isReadable(
      Encoding encoding, ColumnChunkMetaData chunk, ColumnDescriptor leaf) {
    PrimitiveType type = leaf.getPrimitiveType();
    PrimitiveTypeName physical = type.getPrimitiveTypeName();
    return switch (encoding) {
      case PLAIN, PLAIN_DICTIONARY, RLE_DICTIONARY, RLE, DELTA_BINARY_PACKED, DELTA_BYTE_ARRAY ->
          true;
      // DuckDB takes all levels for RLE. Writers also list BIT_PACKED for levels that are absent.
      case BIT_PACKED ->
          leaf.getMaxDefinitionLevel() == 0
              || (leaf.getMaxRepetitionLevel() == 0 && chunk.getEncodings().contains(Encoding.RLE));
      case BYTE_STREAM_SPLIT ->
          physical == PrimitiveTypeName.FLOAT || physical == PrimitiveTypeName.DOUBLE;
      // DuckDB checks these for UTF-8 only as a whole, and cannot decode them as numbers.
      case DELTA_LENGTH_BYTE_ARRAY -> type.getLogicalTypeAnnotation() == null;
    };
  }
}
