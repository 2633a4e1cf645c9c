package dev.thaw.codec.rebuild;

import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.format.Format;
import dev.thaw.codec.rebuild.json.PlainJson;
import dev.thaw.codec.rebuild.source.BodyWriter;
import dev.thaw.codec.rebuild.source.Mismatch;
import dev.thaw.codec.rebuild.source.Source;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.apache.iceberg.types.Type;

/** Makes encoders. Thread-safe. */
public final class Encoders {
  public Encoders(SchemaRegistry registry, boolean mayRegister) {}

  /** That of the subject's latest schema. Empty without such a subject, or without a registry. */
  public Optional<Format> formatOf(String subject) {
    return Optional.empty();
  }

  /**
   * May wait for the registry.
   *
   * @param column names the value in messages. Empty for a struct made of top-level columns.
   * @throws RebuildException if the type cannot be written as the settings ask
   */
  public Encoder create(EncoderSettings settings, String column, Type type) {
    try {
      Source source = Source.of(column, type);
      BodyWriter body =
          switch (settings.format()) {
            case BYTES -> SingleColumn.bytes(source);
            case STRING -> SingleColumn.text(source);
            case JSON -> PlainJson.of(source).body();
            default -> throw new Mismatch(settings.format() + " cannot be written yet", "format");
          };
      return new PlannedEncoder(settings, OptionalInt.empty(), body, List.of());
    } catch (Mismatch e) {
      throw RebuildException.of(e, settings);
    }
  }
}
