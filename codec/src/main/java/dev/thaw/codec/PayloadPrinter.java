package dev.thaw.codec;

import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.table.KeptSchemas;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueText;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.utils.Utils;

/** Writes a topic's keys, or its values, as text for people. For one thread. */
public final class PayloadPrinter {
  /**
   * {@code isJson} says whether the text is a JSON document on one line, rather than any string.
   */
  public record Text(String text, boolean isJson) {}

  private final FieldPath.Root root;
  private final PayloadFormat format;
  private final PayloadDecoder decoder;

  public PayloadPrinter(FieldPath.Root root, PayloadSettings settings, SchemaRegistry registry) {
    this.root = root;
    this.format = settings.format();
    this.decoder =
        new PayloadDecoder(root, settings, new WriterSchemas(registry, () -> KeptSchemas.NONE));
  }

  /**
   * Returns nothing for a null, for a format that is text already, and for bytes that cannot be
   * decoded.
   */
  public Optional<Text> decode(EncodedRecord record) {
    ByteBuffer bytes = root == FieldPath.Root.KEY ? record.key() : record.value();
    if (bytes == null || format == PayloadFormat.BYTES || format == PayloadFormat.STRING) {
      return Optional.empty();
    }
    try {
      Object value = decoder.decode(record).value();
      if (format == PayloadFormat.JSON) {
        // Valid JSON has these only between its tokens, and the rest stays as it was written.
        String text = Utils.utf8(bytes).replace("\n", "").replace("\r", "").replace("\t", "");
        return Optional.of(new Text(text.startsWith("\uFEFF") ? text.substring(1) : text, true));
      }
      return Optional.of(
          value == null
              ? new Text("null", true)
              : new Text(
                  ValueText.of(value),
                  value instanceof StructValue || value instanceof List || value instanceof Map));
    } catch (BadRecordException e) {
      return Optional.empty();
    }
  }
}
