package dev.thaw.codec.decode.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.thaw.codec.connect.ChangeEvent;
import dev.thaw.codec.connect.JsonEnvelopes;
import dev.thaw.codec.format.DecodedValue;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads JSON in UTF-8 that is plain, or in Kafka Connect's envelope. For one thread. */
public final class JsonReader {
  private static final int MAX_NAME_LENGTH = 4096;
  private static final ByteBuffer BYTE_ORDER_MARK = ByteBuffer.wrap("\uFEFF".getBytes(UTF_8));

  private static final JsonFactory JSON =
      JsonFactory.builder()
          // Python writes NaN and Infinity.
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
          // The factory caches thousands of names, so their length must be bounded.
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNameLength(MAX_NAME_LENGTH).build())
          .build();

  private final JsonEnvelopes envelopes = new JsonEnvelopes();

  public DecodedValue read(ByteBuffer bytes) {
    Object json = parse(bytes);
    DecodedValue payload = envelopes.open(json);
    if (payload != null) {
      return payload;
    }
    ChangeEvent event = ChangeEvent.of(json);
    return new DecodedValue(ValueShape.NOTHING, event == null ? json : event.withoutPlaceholders());
  }

  public static @Nullable Object parse(ByteBuffer bytes) {
    int skipped =
        bytes.mismatch(BYTE_ORDER_MARK) == BYTE_ORDER_MARK.remaining()
            ? BYTE_ORDER_MARK.remaining()
            : 0;
    int start = bytes.arrayOffset() + bytes.position() + skipped;
    try (JsonParser parser = JSON.createParser(bytes.array(), start, bytes.remaining() - skipped)) {
      if (parser.nextToken() == null) {
        throw new BadRecordException("empty, which is not JSON");
      }
      Object value = value(parser, new DecodeBudget());
      if (parser.nextToken() != null) {
        throw new BadRecordException("more than one JSON value");
      }
      return value;
    } catch (StreamConstraintsException e) {
      throw new BadRecordException("a JSON name, number or string is too long");
    } catch (IOException e) {
      // Jackson's message would quote the data.
      throw new BadRecordException("not valid JSON");
    }
  }

  private static @Nullable Object value(JsonParser parser, DecodeBudget budget) throws IOException {
    budget.spend(1);
    return switch (parser.currentToken()) {
      case START_OBJECT -> object(parser, budget);
      case START_ARRAY -> array(parser, budget);
      case VALUE_STRING -> parser.getText();
      case VALUE_NUMBER_INT -> integer(parser);
      case VALUE_NUMBER_FLOAT ->
          parser.isNaN() ? parser.getDoubleValue() : new JsonNumber(parser.getText());
      case VALUE_TRUE -> true;
      case VALUE_FALSE -> false;
      default -> null;
    };
  }

  private static Object integer(JsonParser parser) throws IOException {
    return parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
        ? parser.getDecimalValue()
        : parser.getLongValue();
  }

  private static StructValue object(JsonParser parser, DecodeBudget budget) throws IOException {
    budget.descend();
    List<String> names = new ArrayList<>();
    List<@Nullable Object> values = new ArrayList<>();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      names.add(name);
      values.add(value(parser, budget));
    }
    budget.ascend();
    return StructValue.schemaless(names.toArray(new String[0]), values.toArray());
  }

  private static List<@Nullable Object> array(JsonParser parser, DecodeBudget budget)
      throws IOException {
    budget.descend();
    List<@Nullable Object> elements = new ArrayList<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      elements.add(value(parser, budget));
    }
    budget.ascend();
    return elements;
  }
}
