package dev.thaw.codec.decode.avro;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads one value of one type. */
interface AvroValueReader {
  @Nullable Object read(AvroInput in) throws IOException;
}
