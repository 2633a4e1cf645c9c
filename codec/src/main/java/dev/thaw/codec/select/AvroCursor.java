package dev.thaw.codec.select;

import dev.thaw.codec.form.node.ByteBuilder;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/**
 * Moves through one Avro body, and skips or copies its values. Avro's own skipping trusts the size
 * that a block declares. Decoding does not check that size, and a wrong one would make the bytes of
 * one field pass for another's.
 */
final class AvroCursor {
  final BinaryDecoder decoder;
  private final byte[] bytes;
  private final int end;

  AvroCursor(ByteBuffer body) {
    int start = body.arrayOffset() + body.position();
    bytes = body.array();
    end = start + body.remaining();
    decoder = DecoderFactory.get().binaryDecoder(bytes, start, body.remaining(), null);
  }

  void copy(Schema schema, ByteBuilder out) throws IOException {
    int start = position();
    skip(schema);
    out.put(bytes, start, position() - start);
  }

  void skip(Schema schema) throws IOException {
    switch (schema.getType()) {
      case NULL -> {}
      case BOOLEAN -> decoder.skipFixed(1);
      case INT, LONG, ENUM -> decoder.readLong();
      case FLOAT -> decoder.skipFixed(Float.BYTES);
      case DOUBLE -> decoder.skipFixed(Double.BYTES);
      case FIXED -> decoder.skipFixed(schema.getFixedSize());
      case STRING, BYTES -> decoder.skipBytes();
      case UNION -> skip(schema.getTypes().get(decoder.readIndex()));
      case RECORD -> {
        for (Schema.Field field : schema.getFields()) {
          skip(field.schema());
        }
      }
      case ARRAY -> {
        for (long left = block(); left > 0; left = next(left)) {
          skip(schema.getElementType());
        }
      }
      case MAP -> {
        for (long left = block(); left > 0; left = next(left)) {
          decoder.skipString();
          skip(schema.getValueType());
        }
      }
    }
  }

  /** After an item of an array or a map, returns how many are left in this or the next block. */
  long next(long left) throws IOException {
    return left > 1 ? left - 1 : block();
  }

  /** Returns the number of items in the next block, or 0 after the last. */
  long block() throws IOException {
    long count = decoder.readLong();
    if (count < 0) {
      decoder.readLong();
    }
    return Math.abs(count);
  }

  private int position() throws IOException {
    return end - decoder.inputStream().available();
  }
}
