package dev.thaw.storage.condition;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.codec.columns.convert.NumberParser;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.sf.jsqlparser.expression.BinaryExpression;
import net.sf.jsqlparser.expression.BooleanValue;
import net.sf.jsqlparser.expression.CastExpression;
import net.sf.jsqlparser.expression.DateTimeLiteralExpression;
import net.sf.jsqlparser.expression.DoubleValue;
import net.sf.jsqlparser.expression.Expression;
import net.sf.jsqlparser.expression.HexValue;
import net.sf.jsqlparser.expression.LongValue;
import net.sf.jsqlparser.expression.NotExpression;
import net.sf.jsqlparser.expression.NullValue;
import net.sf.jsqlparser.expression.SignedExpression;
import net.sf.jsqlparser.expression.StringValue;
import net.sf.jsqlparser.expression.operators.conditional.AndExpression;
import net.sf.jsqlparser.expression.operators.conditional.OrExpression;
import net.sf.jsqlparser.expression.operators.relational.Between;
import net.sf.jsqlparser.expression.operators.relational.ComparisonOperator;
import net.sf.jsqlparser.expression.operators.relational.InExpression;
import net.sf.jsqlparser.expression.operators.relational.IsBooleanExpression;
import net.sf.jsqlparser.expression.operators.relational.IsNullExpression;
import net.sf.jsqlparser.expression.operators.relational.LikeExpression;
import net.sf.jsqlparser.expression.operators.relational.ParenthesedExpressionList;

/** Turns SQL into a {@link Condition}, and refuses all that a condition cannot have. */
public final class ConditionParser {
  private static final String NAME =
      "[\\p{L}_$][\\p{L}\\p{M}\\p{N}_$]*+|\"(?:[^\"]++|\"\")++\"|`[^`]++`";
  private static final Pattern STEP =
      Pattern.compile("(?:^|\\.)(" + NAME + ")|\\[('(?:[^']++|'')*+')]");
  private static final Map<String, Comparison> OPERATORS =
      Map.of(
          "=",
          Comparison.EQUAL,
          "<>",
          Comparison.UNEQUAL,
          "!=",
          Comparison.UNEQUAL,
          "<",
          Comparison.LESS,
          "<=",
          Comparison.AT_MOST,
          ">",
          Comparison.GREATER,
          ">=",
          Comparison.AT_LEAST);

  private ConditionParser() {}

  /** Throws a {@link ConditionException} for any mistake that shows without the columns. */
  public static Condition parse(String text) {
    try {
      return condition(ConditionSyntax.parse(text), false);
    } catch (StackOverflowError e) {
      // JSqlParser recurses for each sign and operator of what is refused here anyway.
      throw new ConditionException(1, "the condition nests too deeply");
    }
  }

  private static Condition condition(Expression sql, boolean not) {
    if (sql instanceof NotExpression negation) {
      return condition(negation.getExpression(), !not);
    } else if (sql instanceof ParenthesedExpressionList<?> inner && inner.size() == 1) {
      return condition(inner.get(0), not);
    } else if (sql instanceof AndExpression || sql instanceof OrExpression) {
      return joined(sql instanceof AndExpression != not, chain(sql, not));
    } else if (sql instanceof ComparisonOperator compare
        && OPERATORS.containsKey(compare.getStringExpression())) {
      return compare(
          compare.getLeftExpression(),
          OPERATORS.get(compare.getStringExpression()),
          compare.getRightExpression(),
          not);
    } else if (sql instanceof Between between && !between.isUsingSymmetric()) {
      boolean outside = between.isNot() != not;
      Expression field = between.getLeftExpression();
      return joined(
          !outside,
          List.of(
              compare(field, Comparison.AT_LEAST, between.getBetweenExpressionStart(), outside),
              compare(field, Comparison.AT_MOST, between.getBetweenExpressionEnd(), outside)));
    } else if (sql instanceof IsNullExpression isNull) {
      return new Condition.Test(
          field(isNull.getLeftExpression()),
          new ValueTest.IsNull((isNull.isNot() || isNull.isUseNotNull()) != not));
    } else if (sql instanceof IsBooleanExpression is) {
      return isTrueOrFalse(field(is.getLeftExpression()), is.isTrue(), is.isNot() != not);
    } else if (sql instanceof InExpression in
        && in.getRightExpression() instanceof ParenthesedExpressionList<?> list) {
      return in(field(in.getLeftExpression()), list, in.isNot() != not);
    } else if (sql instanceof LikeExpression like) {
      return like(like, like.isNot() != not);
    } else if (sql instanceof BooleanValue constant) {
      return Condition.constant(constant.getValue() != not);
    }
    return Condition.comparing(field(sql), Comparison.EQUAL, !not);
  }

  /** A long row of ANDs or ORs is a tree as deep as it is long, so this does not recurse. */
  private static List<Condition> chain(Expression sql, boolean not) {
    Deque<Expression> parts = new ArrayDeque<>();
    Expression left = sql;
    while (left.getClass() == sql.getClass() && left instanceof BinaryExpression link) {
      parts.push(link.getRightExpression());
      left = link.getLeftExpression();
    }
    parts.push(left);
    return parts.stream().map(part -> condition(part, not)).toList();
  }

  private static Condition joined(boolean needsAll, List<Condition> parts) {
    return needsAll ? new Condition.All(parts) : new Condition.Any(parts);
  }

  private static Condition compare(
      Expression left, Comparison written, Expression right, boolean not) {
    Comparison comparison = not ? written.negated() : written;
    if (left instanceof NullValue || right instanceof NullValue) {
      throw error(
          left instanceof NullValue ? left : right,
          "no value compares with NULL. Write IS NULL or IS NOT NULL");
    }
    Optional<Literal> first = literal(left);
    Optional<Literal> second = literal(right);
    if (first.isPresent() && second.isPresent()) {
      throw error(
          left, "one side of a comparison must be a column. Only text goes in single quotes");
    } else if (first.isPresent()) {
      return new Condition.Test(
          field(right), new ValueTest.Compare(comparison.mirrored(), first.get()));
    } else if (second.isPresent()) {
      return new Condition.Test(field(left), new ValueTest.Compare(comparison, second.get()));
    }
    return new Condition.Pair(field(left), comparison, field(right));
  }

  private static Condition isTrueOrFalse(FieldName field, boolean value, boolean not) {
    Condition equal = Condition.comparing(field, Comparison.EQUAL, value != not);
    return not
        ? new Condition.Any(List.of(equal, new Condition.Test(field, new ValueTest.IsNull(false))))
        : equal;
  }

  private static Condition in(FieldName field, List<? extends Expression> list, boolean not) {
    List<Literal> literals =
        list.stream()
            .filter(item -> !(item instanceof NullValue))
            .map(
                item ->
                    literal(item)
                        .orElseThrow(
                            () ->
                                error(item, "IN takes only constants. Put text in single quotes")))
            .toList();
    // In SQL nothing is known to differ from a null.
    return not && literals.size() < list.size()
        ? Condition.constant(false)
        : new Condition.Test(field, new ListTest(literals, not));
  }

  private static Condition like(LikeExpression like, boolean not) {
    boolean ignoresCase = like.getLikeKeyWord() == LikeExpression.KeyWord.ILIKE;
    if (!ignoresCase && like.getLikeKeyWord() != LikeExpression.KeyWord.LIKE) {
      throw unsupported(like);
    }
    int escape =
        like.getEscape() == null ? -1 : text(like.getEscape()).codePoints().findFirst().orElse(-1);
    return new Condition.Test(
        field(like.getLeftExpression()),
        LikeTest.of(text(like.getRightExpression()), escape, ignoresCase, not));
  }

  private static String text(Expression sql) {
    if (sql instanceof StringValue text && text.getPrefix() == null) {
      return text.getValue().replace("''", "'");
    }
    throw error(sql, "text in single quotes must stand here");
  }

  private static Optional<Literal> literal(Expression sql) {
    Object value;
    if (sql instanceof ParenthesedExpressionList<?> inner && inner.size() == 1) {
      return literal(inner.get(0));
    } else if (sql instanceof StringValue) {
      value = text(sql);
    } else if (sql instanceof LongValue
        || sql instanceof DoubleValue
        || sql instanceof SignedExpression) {
      value = NumberParser.of(sql.toString());
    } else if (sql instanceof BooleanValue constant) {
      value = constant.getValue();
    } else if (sql instanceof HexValue hex) {
      value =
          hex.getDigits().matches("(?:\\p{XDigit}{2})*+")
              ? ByteBuffer.wrap(HexFormat.of().parseHex(hex.getDigits()))
              : null;
    } else if (sql instanceof DateTimeLiteralExpression time) {
      String text = unquoted(time.getValue());
      value =
          time.getType() == DateTimeLiteralExpression.DateTime.TIME ? text : SqlValues.timeOf(text);
    } else if (sql instanceof CastExpression typed && typed.isImplicitCast()) {
      value = text(typed.getLeftExpression());
    } else {
      return Optional.empty();
    }
    if (value == null) {
      throw error(sql, "`%s` is not a valid constant".formatted(sql));
    }
    return Optional.of(Literal.of(value, sql.toString(), ConditionSyntax.positionOf(sql)));
  }

  private static FieldName field(Expression sql) {
    if (sql instanceof ParenthesedExpressionList<?> inner && inner.size() == 1) {
      return field(inner.get(0));
    } else if (sql instanceof BinaryExpression
        || sql instanceof NullValue
        || sql instanceof BooleanValue) {
      throw unsupported(sql);
    }
    String text = sql.toString();
    List<String> steps = new ArrayList<>();
    Matcher step = STEP.matcher(text).useAnchoringBounds(false);
    for (int at = 0; at < text.length(); at = step.end()) {
      if (!step.region(at, text.length()).lookingAt()) {
        throw text.startsWith("[", at)
            ? error(
                sql,
                "engines number a list's elements differently. Give the element a name under"
                    + " `columns`")
            : unsupported(sql);
      }
      steps.add(unquoted(requireNonNullElse(step.group(1), step.group(2))));
    }
    return new FieldName(List.copyOf(steps), ConditionSyntax.positionOf(sql));
  }

  private static String unquoted(String word) {
    String quote = word.substring(0, 1);
    return "\"'`".contains(quote)
        ? word.substring(1, word.length() - 1).replace(quote + quote, quote)
        : word;
  }

  private static ConditionException unsupported(Expression sql) {
    return error(
        sql,
        "a condition has only columns, constants, comparisons, AND, OR, NOT, IN, BETWEEN, IS NULL"
            + " and LIKE");
  }

  private static ConditionException error(Expression sql, String problem) {
    Expression first = sql;
    while (ConditionSyntax.positionOf(first) == 0 && first instanceof BinaryExpression pair) {
      first = pair.getLeftExpression();
    }
    return new ConditionException(Math.max(1, ConditionSyntax.positionOf(first)), problem);
  }
}
