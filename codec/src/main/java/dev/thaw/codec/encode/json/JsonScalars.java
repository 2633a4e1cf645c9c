package dev.thaw.codec.encode.json;

import dev.thaw.codec.columns.convert.ValueCast;
import dev.thaw.codec.encode.binding.ColumnCast;
import dev.thaw.codec.encode.binding.PlainText;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.UntypedValues;
import dev.thaw.codec.value.ValueShape;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.apache.iceberg.types.Type.TypeID;

/** Writes a primitive column as the type that a JSON Schema asks for. */
final class JsonScalars {
  private JsonScalars() {}

  static JsonWriter of(SchemaRules rules, SourceColumn source) {
    Function<Object, Object> written = rules.connectCast(source);
    if (written != null) {
      return (value, json) -> PlainJson.untyped(written.apply(value), json);
    }
    ColumnCast to = rules.castOf(source);
    boolean isNumber = ValueCast.isNumber(source.type());
    boolean isTime = source.is(TypeID.DATE, TypeID.TIME, TypeID.TIMESTAMP, TypeID.TIMESTAMP_NANO);
    if (source.is(TypeID.STRING)) {
      return ofString(rules, to);
    } else if (rules.isOpen()
        || (source.is(TypeID.BOOLEAN) && rules.names("boolean"))
        || (isNumber && rules.names("number"))) {
      return PlainJson.of(source);
    } else if (isNumber && rules.names("integer")) {
      Function<Object, BigDecimal> whole = to.toDecimal(ValueShape.MAX_PRECISION, 0);
      return (value, json) -> json.writeNumber(whole.apply(value));
    } else if (rules.names("string")) {
      Function<Object, String> text = text(rules.format(), to);
      return (value, json) -> json.writeString(text.apply(value));
    } else if (isTime && (rules.names("integer") || rules.names("number"))) {
      // The units are those of Kafka Connect.
      ToLongFunction<Object> count = source.is(TypeID.TIME) ? to.toInt() : to.toLong();
      return (value, json) -> json.writeNumber(count.applyAsLong(value));
    }
    throw to.wrongType();
  }

  private static Function<Object, String> text(String format, ColumnCast to) {
    if (format.equals("date-time")) {
      return to.times().toInstant().andThen(time -> PlainText.of(time.atOffset(ZoneOffset.UTC)));
    } else if (format.equals("date")) {
      ToLongFunction<Object> days = to.times().toDays();
      return value -> LocalDate.ofEpochDay(days.applyAsLong(value)).toString();
    }
    return format.equals("uuid") ? to.toUuid().andThen(PlainText::of) : PlainText::of;
  }

  /** A string column also holds, as JSON, whatever had no better type. */
  private static JsonWriter ofString(SchemaRules rules, ColumnCast to) {
    List<String> types = rules.typesButNull();
    if (!rules.allows("string")) {
      if (types.size() == 1 && !rules.names("object") && !rules.names("array")) {
        throw to.wrongType();
      }
      return (value, json) ->
          PlainJson.untyped(UntypedValues.parse(value.toString(), to.source()), json);
    } else if (rules.allows("object") || rules.allows("array")) {
      return (value, json) ->
          PlainJson.untyped(UntypedValues.parseIfNested(value.toString()), json);
    }
    Set<String> symbols = types.size() == 1 ? rules.symbols() : Set.of();
    ColumnCast toEnum = new ColumnCast(to.source(), "enum");
    return (value, json) -> {
      toEnum.check(symbols.isEmpty() || symbols.contains(value.toString()));
      json.writeString(value.toString());
    };
  }
}
