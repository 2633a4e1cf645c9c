package dev.thaw.app.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.thaw.codec.PayloadPrinter;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.value.StrictUtf8;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.settings.FilterSettings;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Writes a record as one line, with no character that a terminal would act on. For one thread. */
final class RecordPrinter {
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\t]]");

  private final String topic;
  private final boolean valuesHaveSchemas;
  private final PayloadPrinter keys;
  private final PayloadPrinter values;

  RecordPrinter(FilterSettings filter, SchemaRegistry registry) {
    this.topic = filter.source();
    this.valuesHaveSchemas = filter.formats().value().format().hasSchema();
    this.keys = new PayloadPrinter(FieldPath.Root.KEY, filter.formats().key(), registry);
    this.values = new PayloadPrinter(FieldPath.Root.VALUE, filter.formats().value(), registry);
  }

  String value(KafkaRecord record) {
    ByteBuffer bytes = record.value();
    // Decoding would give the same line, and takes most of the time of a long dump.
    if (bytes != null && !valuesHaveSchemas && isPrintableAscii(bytes)) {
      return Utils.utf8(bytes);
    }
    JsonNode value = node(values.decode(encoded(record)), record.value());
    return escaped(value.isTextual() ? value.textValue() : value.toString());
  }

  String json(int partition, KafkaRecord record) {
    EncodedRecord encoded = encoded(record);
    ObjectNode line =
        JsonNodeFactory.instance
            .objectNode()
            .put("partition", partition)
            .put("offset", record.offset())
            .put("timestamp", record.timestamp());
    line.set("key", node(keys.decode(encoded), record.key()));
    line.set("value", node(values.decode(encoded), record.value()));
    ArrayNode headers = line.putArray("headers");
    for (Header header : record.headers()) {
      headers
          .addObject()
          .put("key", header.key())
          .set("value", node(Optional.empty(), Utils.wrapNullable(header.value())));
    }
    return escaped(line.toString());
  }

  private EncodedRecord encoded(KafkaRecord record) {
    return new EncodedRecord(
        topic, record.key(), record.value(), Arrays.asList(record.headers()), Instant.now());
  }

  private static JsonNode node(Optional<PayloadPrinter.Text> decoded, @Nullable ByteBuffer bytes) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (decoded.isPresent()) {
      return decoded.get().isJson()
          ? nodes.rawValueNode(new RawValue(decoded.get().text()))
          : nodes.textNode(decoded.get().text());
    } else if (bytes == null) {
      return nodes.nullNode();
    }
    byte[] all = Utils.toArray(bytes);
    return StrictUtf8.decode(all, 0, all.length) instanceof String text
        ? nodes.textNode(text)
        : nodes.objectNode().put("base64", all);
  }

  private static boolean isPrintableAscii(ByteBuffer bytes) {
    for (int i = bytes.position(); i < bytes.limit(); i++) {
      if (bytes.get(i) < ' ' || bytes.get(i) > '~') {
        return false;
      }
    }
    return true;
  }

  private static String escaped(String text) {
    if (text.chars().noneMatch(Character::isISOControl)) {
      return text;
    }
    return CONTROL
        .matcher(text)
        .replaceAll(
            found ->
                found.group().equals("\n")
                    ? "\\\\n"
                    : "\\\\u%04x".formatted((int) found.group().charAt(0)));
  }
}
