package dev.thaw.codec.encode.avro;

import java.io.IOException;
import org.apache.avro.io.Encoder;

/** Writes the values of one column, other than null, as one Avro type. */
@FunctionalInterface
interface AvroWriter {
  void write(Object value, Encoder out) throws IOException;
}
