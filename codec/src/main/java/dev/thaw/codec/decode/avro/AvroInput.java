package dev.thaw.codec.decode.avro;

import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.StrictUtf8;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/** One record's bytes. Each declared length is checked before anything is allocated. */
final class AvroInput {
  final BinaryDecoder decoder;
  final DecodeBudget budget = new DecodeBudget();

  AvroInput(ByteBuffer bytes) {
    decoder =
        DecoderFactory.get()
            .binaryDecoder(
                bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining(), null);
  }

  byte[] fixed(long length) throws IOException {
    if (length < 0 || length > remaining()) {
      throw new EOFException();
    }
    byte[] bytes = new byte[(int) length];
    decoder.readFixed(bytes);
    return bytes;
  }

  byte[] bytes() throws IOException {
    return fixed(decoder.readLong());
  }

  String string() throws IOException {
    byte[] bytes = bytes();
    return StrictUtf8.require(bytes, 0, bytes.length);
  }

  /** Returns the number of items in an array's or a map's next block, or 0 after the last. */
  long block() throws IOException {
    long count = decoder.readLong();
    if (count < 0) {
      // The block's size in bytes follows a negated count.
      decoder.readLong();
      count = -count;
    }
    budget.spend(count);
    return count;
  }

  /** Reads the index of an enum's symbol or of a union's branch. */
  <T> T oneOf(List<T> choices) throws IOException {
    int index = decoder.readInt();
    if (index < 0 || index >= choices.size()) {
      throw new BadRecordException("an enum or a union has an index that its schema lacks");
    }
    return choices.get(index);
  }

  int remaining() throws IOException {
    return decoder.inputStream().available();
  }
}
