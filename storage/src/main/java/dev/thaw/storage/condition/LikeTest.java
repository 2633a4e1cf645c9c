package dev.thaw.storage.condition;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * {@code LIKE}, {@code ILIKE}, or their negations.
 *
 * @param prefix what every match begins with
 */
record LikeTest(Pattern pattern, ByteBuffer prefix, boolean isNegated) implements ValueTest {
  /** {@code escape} is a code point, or -1. */
  static LikeTest of(String like, int escape, boolean ignoresCase, boolean isNegated) {
    List<StringBuilder> pieces = new ArrayList<>(List.of(new StringBuilder()));
    StringBuilder prefix = new StringBuilder();
    boolean isInPrefix = !ignoresCase;
    for (PrimitiveIterator.OfInt chars = like.codePoints().iterator(); chars.hasNext(); ) {
      int next = chars.nextInt();
      StringBuilder piece = pieces.get(pieces.size() - 1);
      if (next != escape && next == '%') {
        isInPrefix = false;
        pieces.add(new StringBuilder());
      } else if (next != escape && next == '_') {
        isInPrefix = false;
        piece.append('.');
      } else {
        int plain = next == escape && chars.hasNext() ? chars.nextInt() : next;
        piece.append("\\x{").append(Integer.toHexString(plain)).append('}');
        if (isInPrefix) {
          prefix.appendCodePoint(plain);
        }
      }
    }
    // The first place where an inner piece fits is as good as any, so nothing is tried twice.
    StringBuilder regex = new StringBuilder(pieces.get(0));
    for (int i = 1; i < pieces.size(); i++) {
      regex.append(i < pieces.size() - 1 ? "(?>.*?" : "(?:.*").append(pieces.get(i)).append(')');
    }
    int flags =
        Pattern.DOTALL | (ignoresCase ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE : 0);
    return new LikeTest(
        Pattern.compile(regex.toString(), flags), UTF_8.encode(prefix.toString()), isNegated);
  }

  @Override
  public boolean holds(@Nullable Object value) {
    return value instanceof ByteBuffer text
        && pattern.matcher(UTF_8.decode(text.duplicate())).matches() != isNegated;
  }

  @Override
  public boolean mayHold(Object min, Object max) {
    return isNegated
        || (min instanceof ByteBuffer least
            && Comparison.AT_MOST.holds(
                least.slice(least.position(), Math.min(least.remaining(), prefix.remaining())),
                prefix)
            && Comparison.AT_LEAST.holds(max, prefix));
  }

  @Override
  public void requireFit(FieldName field, Object example) {
    if (!(example instanceof ByteBuffer)) {
      throw field.error(
          "%s is %s, and LIKE takes only text".formatted(field, SqlValues.kindOf(example)));
    }
  }
}
