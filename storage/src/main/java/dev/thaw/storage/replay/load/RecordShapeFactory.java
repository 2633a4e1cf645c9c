package dev.thaw.storage.replay.load;

import static java.util.stream.Collectors.joining;

import dev.thaw.codec.encode.EncoderSettings;
import dev.thaw.codec.encode.PayloadEncoder;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.encode.RebuildException;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.RebuildSettings.Part;
import dev.thaw.storage.table.generic.RowConverter;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.TypedPayload;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;

/** Works out the shape of one topic's records. It may wait for the registry. */
public final class RecordShapeFactory {
  private record Side(RowConverter.Fallback fallback, Optional<PayloadEncoding> encoded) {}

  private final PayloadEncoders encoders;
  private final String topic;
  private final TableColumns table;

  public RecordShapeFactory(PayloadEncoders encoders, String topic, TableColumns table) {
    this.encoders = encoders;
    this.topic = topic;
    this.table = table;
  }

  /**
   * Without {@code settings}, nothing is rebuilt, and a record that would have to be is an error.
   */
  public RecordShape shape(TableLayout found, Optional<RebuildSettings> settings) {
    Optional<Part> value = settings.flatMap(RebuildSettings::value);
    Optional<Part> key = settings.map(given -> given.key().orElse(Part.DEFAULT));
    TableLayout layout =
        found.withTyped(
            columns(key, found.key(), "key").or(found::typedKey),
            columns(value, found.value(), "value").or(found::typedValue));
    Schema projection = layout.project(table.schema());
    try {
      Side values = side("value", layout.value(), layout.typedValue(), value, projection, true);
      boolean inRegistry =
          values.encoded.filter(encoded -> encoded.settings().format().hasSchema()).isPresent();
      Side keys = side("key", layout.key(), layout.typedKey(), key, projection, inRegistry);
      return new RecordShape(
          layout,
          projection,
          new RowConverter(projection, layout, keys.fallback, values.fallback),
          keys.encoded,
          values.encoded);
    } catch (RebuildException e) {
      throw new UnusableTableException("table %s: %s".formatted(table.table(), e.getMessage()));
    }
  }

  /** The stored bytes always win over columns. */
  private Optional<TypedPayload> columns(Optional<Part> part, int raw, String side) {
    return part.map(Part::columns)
        .filter(names -> !names.isEmpty() && raw == TableLayout.ABSENT)
        .map(
            names ->
                TypedPayload.ofFields(
                    names.stream()
                        .map(name -> table.require(name, "rebuild." + side).fieldId())
                        .distinct()
                        .toList()));
  }

  private Side side(
      String side,
      int raw,
      Optional<TypedPayload> typed,
      Optional<Part> settings,
      Schema projection,
      boolean askRegistry) {
    if (typed.isEmpty()) {
      return new Side(RowConverter.Fallback.NONE, Optional.empty());
    }
    PayloadAccessor whole = new PayloadAccessor(projection, typed.get());
    if (settings.isEmpty() && whole.type().typeId() != Type.TypeID.BINARY) {
      return refusing(side, raw, whole);
    }
    Part part = settings.orElse(Part.of(PayloadFormat.BYTES));
    String subject = part.subject().orElse(topic + "-" + side);
    // A key of one column is that column, unless its format needs a struct. A value is the reverse.
    List<PayloadAccessor> forms = new ArrayList<>(List.of(whole));
    whole
        .onlyField()
        .ifPresent(
            field ->
                forms.add(
                    side.equals("key") && !part.format().equals(Optional.of(PayloadFormat.JSON))
                        ? 0
                        : 1,
                    field));
    PayloadFormat format =
        part.format()
            .or(
                () ->
                    askRegistry || part.subject().isPresent()
                        ? encoders.formatOf(subject)
                        : Optional.empty())
            .orElse(plainest(forms.get(0).type()));
    EncoderSettings wanted =
        new EncoderSettings(format, subject, part.schemaId(), part.message(), part.prefix());
    try {
      return encoding(forms.get(0), wanted);
    } catch (RebuildException first) {
      try {
        return encoding(forms.get(forms.size() - 1), wanted);
      } catch (RebuildException second) {
        first.addSuppressed(second);
        throw first;
      }
    }
  }

  private Side encoding(PayloadAccessor source, EncoderSettings settings) {
    PayloadEncoder encoder = encoders.create(settings, source.name(), source.type());
    return new Side(
        row -> {
          Object value = source.of(row);
          return value == null ? null : ByteBuffer.wrap(encoder.encode(value));
        },
        Optional.of(
            new PayloadEncoding(settings, encoder.schemaId(), source.columns(), encoder.notes())));
  }

  /**
   * Where some rows have their bytes, those are served, and the first that has not stops the read.
   */
  private Side refusing(String side, int raw, PayloadAccessor typed) {
    String problem =
        "table %s has the %ss of %s only as typed columns (%s), so replay would not be exact. Say how to make them, as in `rebuild: {%s: json}`, or name the column with their bytes in `layout.%s`"
            .formatted(
                table.table(),
                side,
                raw == TableLayout.ABSENT ? "its records" : "some records",
                typed.columns().stream().limit(8).collect(joining(", ")),
                side,
                side);
    if (raw == TableLayout.ABSENT) {
      throw new UnusableTableException(problem);
    }
    return new Side(
        row -> {
          if (typed.of(row) != null) {
            throw new UnusableTableException(problem);
          }
          return null;
        },
        Optional.empty());
  }

  private static PayloadFormat plainest(Type type) {
    if (type.typeId() == Type.TypeID.BINARY || type.typeId() == Type.TypeID.FIXED) {
      return PayloadFormat.BYTES;
    }
    return type.isPrimitiveType() ? PayloadFormat.STRING : PayloadFormat.JSON;
  }
}
