package dev.thaw.codec.connect;

import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.ValueShape;
import java.nio.ByteBuffer;
import java.util.function.UnaryOperator;

/**
 * A logical type of Kafka Connect or Debezium whose values stand for others.
 *
 * @param shape the shape of the values' meanings
 * @param meaning takes a value as any format has it, and gives its meaning or {@link InvalidValue}
 */
public record ConnectType(Carrier carrier, ValueShape shape, UnaryOperator<Object> meaning) {
  /** The kinds of Connect's own types that logical types are written as. */
  public enum Carrier {
    INTEGER,
    STRING,
    BYTES,
    STRUCT,
    OTHER
  }

  /** Bytes that have no logical type, which JSON writes as base64. */
  public static final ConnectType BYTES =
      new ConnectType(
          Carrier.BYTES,
          ValueShape.BINARY,
          value -> WrittenValues.withBytes(value, bytes -> ByteBuffer.wrap(bytes)));

  /** Converts a value and charges the budget, as its text may be far longer than its bytes. */
  public Object meaningOf(Object written, DecodeBudget budget) {
    Object value = meaning.apply(written);
    if (value instanceof BitString bits) {
      budget.spendText(Math.max(bits.length(), bits.number().bitLength()));
    }
    return budget.generated(value);
  }

  /** Returns a shape with both the meaning and the written form, unless one column suits both. */
  public ValueShape shapeWithWritten(ValueShape written) {
    boolean isSameColumn =
        shape.equals(written)
            || (shape.equals(ValueShape.TIME) && written.equals(ValueShape.STRING));
    return isSameColumn ? shape : new ValueShape.LogicalOf(shape, written);
  }
}
