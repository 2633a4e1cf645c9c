package dev.thaw.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.kafka.common.header.Header;

/** The filtered topic {@code big}, which selects fields of {@code orders}. */
final class SelectedTopic {
  private final FieldSelector selector;
  private final SchemaRegistry registry;

  SelectedTopic(PayloadFormat format, SchemaRegistry registry, String... select) {
    this(ColumnSettings.ofValue(format), registry, select);
  }

  SelectedTopic(ColumnSettings settings, SchemaRegistry registry, String... select) {
    this.registry = registry;
    selector =
        new FieldSelector(
            "big", FieldSelection.parse(List.of(select), settings), settings, registry);
  }

  static SelectedTopic ofJson(String... select) {
    return new SelectedTopic(PayloadFormat.JSON, new SchemaRegistry(Optional.empty()), select);
  }

  static SelectedTopic ofFile(PayloadFormat format, String schema, String... select) {
    return new SelectedTopic(
        new ColumnSettings(
            PayloadSettings.of(PayloadFormat.BYTES),
            new PayloadSettings(format, Optional.of(schema.replace('\'', '"')), Optional.empty()),
            List.of()),
        new SchemaRegistry(Optional.empty()),
        select);
  }

  /** The value lies in the middle of a larger array, as it does in a batch. */
  Optional<EncodedRecord> apply(byte[] key, byte[] value, Header... headers) {
    return selector.apply(
        new EncodedRecord(
            "orders",
            key == null ? null : ByteBuffer.wrap(key),
            value == null
                ? null
                : ByteBuffer.allocate(value.length + 6)
                    .put(3, value)
                    .slice(1, value.length + 2)
                    .position(2),
            List.of(headers),
            Instant.now()));
  }

  /** Returns null if the record is left out. */
  byte[] value(byte[] value, Header... headers) {
    return apply(null, value, headers).map(it -> ByteBuffers.toByteArray(it.value())).orElse(null);
  }

  /** Single quotes stand for double ones. */
  String json(String value) {
    byte[] bytes = value(Bytes.json(value));
    return bytes == null ? null : new String(bytes, UTF_8).replace('"', '\'');
  }

  /** Returns the text of the schema that the prefix names. */
  String schemaOf(byte[] framed) {
    return registry.find(ByteBuffer.wrap(framed).getInt(1), "big-value").text();
  }

  /** Reads a value as a registry's deserializer does. */
  Object readAvro(byte[] framed) throws IOException {
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(framed, 5, framed.length - 5, null);
    Object datum =
        new GenericDatumReader<>(new Schema.Parser().parse(schemaOf(framed))).read(null, in);
    if (!in.isEnd()) {
      throw new AssertionError("bytes are left over");
    }
    return datum;
  }

  static List<String> headersOf(EncodedRecord record) {
    return record.headers().stream()
        .map(header -> header.key() + "=" + HexFormat.of().formatHex(header.value()))
        .toList();
  }
}
