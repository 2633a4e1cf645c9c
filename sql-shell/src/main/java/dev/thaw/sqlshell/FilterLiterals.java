package dev.thaw.sqlshell;

import static dev.thaw.sqlshell.ParseTree.is;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.DateTimeUtil;

/** The constants of a query that surely mean the same to DuckDB and to Iceberg. */
final class FilterLiterals {
  private static final Set<String> INTEGERS = Set.of("INTEGER", "BIGINT");
  private static final Set<String> TIMESTAMPS = Set.of("TIMESTAMP", "TIMESTAMP WITH TIME ZONE");
  private static final Pattern DAY = Pattern.compile("[1-9]\\d{3}-\\d\\d-\\d\\d");
  private static final Pattern DAY_AND_TIME =
      Pattern.compile(DAY + "[ T]\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?");

  private FilterLiterals() {}

  /** Returns the node's value, if it can be compared with a column of that type. */
  static Optional<Object> of(JsonNode node, Type column) {
    return switch (column.typeId()) {
      case INTEGER, LONG -> integer(node).map(number -> number);
      case STRING -> value(node, Set.of("VARCHAR")).map(JsonNode::asText);
      case DATE, TIMESTAMP -> time(node, column);
      default -> Optional.empty();
    };
  }

  static Optional<Long> integer(JsonNode node) {
    return value(node, INTEGERS).map(JsonNode::asLong);
  }

  private static Optional<JsonNode> value(JsonNode node, Set<String> types) {
    JsonNode value = node.path("value");
    return is("VALUE_CONSTANT", node)
            && types.contains(value.path("type").path("id").asText())
            && value.hasNonNull("value")
        ? Optional.of(value.path("value"))
        : Optional.empty();
  }

  /** Accepts only times without a zone, which the engine takes as UTC. */
  private static Optional<Object> time(JsonNode node, Type column) {
    boolean isCast = is("OPERATOR_CAST", node);
    String cast = node.path("cast_type").path("id").asText();
    String text =
        value(isCast ? node.path("child") : node, Set.of("VARCHAR"))
            .map(JsonNode::asText)
            .orElse("");
    boolean isDate = column.typeId() == Type.TypeID.DATE;
    boolean keepsTime = !isCast || TIMESTAMPS.contains(cast);
    try {
      if (DAY.matcher(text).matches() && (keepsTime || cast.equals("DATE"))) {
        LocalDate day = LocalDate.parse(text);
        return Optional.of(
            isDate ? day.toEpochDay() : DateTimeUtil.microsFromTimestamp(day.atStartOfDay()));
      }
      if (DAY_AND_TIME.matcher(text).matches() && keepsTime && !isDate) {
        return Optional.of(
            DateTimeUtil.microsFromTimestamp(LocalDateTime.parse(text.replace(' ', 'T'))));
      }
    } catch (DateTimeParseException e) {
      // The filter is not pushed down, and DuckDB decides what the text means.
    }
    return Optional.empty();
  }
}
