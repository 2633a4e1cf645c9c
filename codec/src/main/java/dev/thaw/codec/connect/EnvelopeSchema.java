package dev.thaw.codec.connect;

import static dev.thaw.codec.connect.WrittenValues.WRONG_TYPE;

import dev.thaw.codec.connect.ConnectType.Carrier;
import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import dev.thaw.codec.value.ValueText;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The compiled form of the schema in a JsonConverter envelope, or of a part of that schema.
 *
 * @param shape gives the shape of its values, within the limits on nesting
 * @param convert gives the typed value of some JSON other than null, or {@link InvalidValue}
 */
record EnvelopeSchema(
    Function<ShapeUnroller, ValueShape> shape, BiFunction<Object, DecodeBudget, Object> convert) {
  /** A key that has keys inside it doubles their escapes at each level. */
  private static final int MAX_NESTED_KEY_LENGTH = 1024;

  /** Returns null unless JsonConverter would accept the JSON as a schema. */
  static @Nullable EnvelopeSchema of(@Nullable Object json) {
    if (!(json instanceof StructValue schema && schema.get("type") instanceof String type)) {
      return null;
    }
    EnvelopeSchema plain = plain(type, schema);
    ConnectType logical =
        schema.get("name") instanceof String name
            ? ConnectTypes.named(name, parameters(schema), carrier(type))
            : null;
    return plain == null || logical == null
        ? plain
        : new EnvelopeSchema(unroller -> logical.shape(), logical::meaningOf);
  }

  /** A null stays null, although JsonConverter would put the schema's default in its place. */
  @Nullable Object read(@Nullable Object json, DecodeBudget budget) {
    return json == null || json instanceof InvalidValue ? json : convert.apply(json, budget);
  }

  private static @Nullable EnvelopeSchema plain(String type, StructValue schema) {
    return switch (type) {
      case "boolean" -> only(ValueShape.BOOLEAN, Boolean.class);
      case "int8", "int16", "int32" ->
          scalar(
              ValueShape.INT,
              json -> json instanceof Long n && n == n.intValue() ? n.intValue() : WRONG_TYPE);
      case "int64" -> only(ValueShape.LONG, Long.class);
      case "float" -> scalar(ValueShape.FLOAT, json -> floating(json, Float::valueOf));
      case "double" -> scalar(ValueShape.DOUBLE, json -> floating(json, Double::valueOf));
      case "string" -> only(ValueShape.STRING, String.class);
      case "bytes" -> scalar(ValueShape.BINARY, ConnectType.BYTES.meaning());
      case "array" -> array(of(schema.get("items")));
      case "map" -> map(of(schema.get("keys")), of(schema.get("values")));
      case "struct" -> schema.get("fields") instanceof List<?> fields ? struct(fields) : null;
      default -> null;
    };
  }

  private static Carrier carrier(String type) {
    return switch (type) {
      case "int32", "int64" -> Carrier.INTEGER;
      case "string" -> Carrier.STRING;
      case "bytes" -> Carrier.BYTES;
      case "struct" -> Carrier.STRUCT;
      default -> Carrier.OTHER;
    };
  }

  private static Map<String, String> parameters(StructValue schema) {
    Map<String, String> parameters = new HashMap<>();
    if (schema.get("parameters") instanceof StructValue given) {
      for (int i = 0; i < given.size(); i++) {
        parameters.put(given.name(i), String.valueOf(given.value(i)));
      }
    }
    return parameters;
  }

  private static EnvelopeSchema scalar(ValueShape shape, UnaryOperator<Object> convert) {
    return new EnvelopeSchema(unroller -> shape, (json, budget) -> convert.apply(json));
  }

  private static EnvelopeSchema only(ValueShape shape, Class<?> kind) {
    return scalar(shape, json -> kind.isInstance(json) ? json : WRONG_TYPE);
  }

  /** Parses the digits, because a float that went through a double may round the other way. */
  private static Object floating(Object json, Function<String, Number> parse) {
    Double notFinite = json instanceof Double bare ? bare : WrittenValues.notFinite(json);
    if (notFinite != null) {
      return parse.apply(notFinite.toString());
    }
    Number number =
        json instanceof JsonNumber || json instanceof Number
            ? parse.apply(ValueText.of(json))
            : null;
    return number != null && Double.isFinite(number.doubleValue()) ? number : WRONG_TYPE;
  }

  private static @Nullable EnvelopeSchema array(@Nullable EnvelopeSchema items) {
    return items == null
        ? null
        : nested(
            unroller -> ValueShape.listOf(items.shape.apply(unroller)),
            (json, budget) ->
                json instanceof List<?> list
                    ? list.stream().map(item -> items.read(item, budget)).toList()
                    : WRONG_TYPE);
  }

  private static @Nullable EnvelopeSchema map(
      @Nullable EnvelopeSchema keys, @Nullable EnvelopeSchema values) {
    if (keys == null || values == null) {
      return null;
    }
    ValueShape.Scalar key =
        keys.shape.apply(new ShapeUnroller()) instanceof ValueShape.Scalar own
                && !own.equals(ValueShape.TIME)
            ? own
            : ValueShape.STRING;
    return nested(
        unroller -> ValueShape.mapOf(key, values.shape.apply(unroller)),
        (json, budget) -> {
          Map<Object, @Nullable Object> map = new LinkedHashMap<>();
          for (Object entry : entries(json)) {
            List<?> pair = entry instanceof List<?> list && list.size() == 2 ? list : null;
            Object name = pair == null ? null : keys.read(pair.get(0), budget);
            if (pair == null || name == null || name instanceof InvalidValue) {
              return WRONG_TYPE;
            }
            if (key.equals(ValueShape.STRING) && !(name instanceof String)) {
              String text = ValueText.of(name);
              budget.spendText(text.length());
              if (text.length() > MAX_NESTED_KEY_LENGTH) {
                return new InvalidValue("a map's key is too long as text");
              }
              name = text;
            }
            map.put(name, values.read(pair.get(1), budget));
          }
          return map;
        });
  }

  /** A map is an object if its keys are strings, and otherwise an array of pairs. */
  private static List<?> entries(Object json) {
    if (json instanceof StructValue object) {
      return object.asMap().entrySet().stream()
          .map(entry -> Arrays.asList(entry.getKey(), entry.getValue()))
          .toList();
    }
    return json instanceof List<?> pairs ? pairs : List.of(json);
  }

  private static @Nullable EnvelopeSchema struct(List<?> declared) {
    Map<String, EnvelopeSchema> fields = new LinkedHashMap<>();
    for (Object field : declared) {
      EnvelopeSchema schema = of(field);
      if (schema == null
          || !(field instanceof StructValue named && named.get("field") instanceof String name)
          || fields.put(name, schema) != null) {
        return null;
      }
    }
    return nested(
        unroller ->
            ValueShape.structOf(
                fields.entrySet(), Map.Entry::getKey, it -> it.getValue().shape.apply(unroller)),
        (json, budget) ->
            json instanceof StructValue object
                ? UnavailableValues.marked(object)
                    .mapped((name, value) -> field(fields.get(name), value, budget))
                : WRONG_TYPE);
  }

  /** As in JsonConverter, a field that the schema lacks is left out. */
  private static @Nullable Object field(
      @Nullable EnvelopeSchema schema, @Nullable Object json, DecodeBudget budget) {
    return schema == null ? null : schema.read(json, budget);
  }

  private static EnvelopeSchema nested(
      Function<ShapeUnroller, ValueShape> shape, BiFunction<Object, DecodeBudget, Object> convert) {
    return new EnvelopeSchema(
        unroller -> unroller.enter(convert, () -> shape.apply(unroller)), convert);
  }
}
