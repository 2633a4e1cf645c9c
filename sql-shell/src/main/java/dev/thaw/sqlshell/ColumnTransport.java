package dev.thaw.sqlshell;

import static java.time.temporal.ChronoUnit.MICROS;

import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBLogicalType;
import org.duckdb.DuckDBWritableVector;

/**
 * Passes a column's values to DuckDB. Its driver takes only numbers, times and text from a table
 * function, so other types go as text, and the table's view casts them back.
 */
record ColumnTransport(Type type, DuckDBColumnType vectorType) {
  static ColumnTransport of(Type type) {
    String sqlType = SqlTypes.name(type);
    return new ColumnTransport(
        type,
        switch (sqlType) {
          case "INT" -> DuckDBColumnType.INTEGER;
          case "TIMESTAMPTZ" -> DuckDBColumnType.TIMESTAMP_WITH_TIME_ZONE;
          case "BOOLEAN", "BIGINT", "FLOAT", "DOUBLE", "DATE", "TIMESTAMP" ->
              DuckDBColumnType.valueOf(sqlType);
          default ->
              type instanceof Types.DecimalType
                  ? DuckDBColumnType.DECIMAL
                  : DuckDBColumnType.VARCHAR;
        });
  }

  DuckDBLogicalType logicalType() throws SQLException {
    return type instanceof Types.DecimalType decimal
        ? DuckDBLogicalType.decimal(decimal.precision(), decimal.scale())
        : DuckDBLogicalType.of(vectorType);
  }

  /** Returns the length of the value if it was written as text, or else 0. */
  int write(DuckDBWritableVector vector, int row, Object value) {
    switch (vectorType) {
      case BOOLEAN -> vector.setBoolean(row, (Boolean) value);
      case INTEGER -> vector.setInt(row, (Integer) value);
      case BIGINT -> vector.setLong(row, (Long) value);
      case FLOAT -> vector.setFloat(row, (Float) value);
      case DOUBLE -> vector.setDouble(row, (Double) value);
      case DECIMAL -> vector.setBigDecimal(row, (BigDecimal) value);
      case DATE -> vector.setDate(row, (LocalDate) value);
      // An imported file may have nanoseconds, which the driver would round up before 1970.
      case TIMESTAMP -> vector.setTimestamp(row, ((LocalDateTime) value).truncatedTo(MICROS));
      case TIMESTAMP_WITH_TIME_ZONE ->
          vector.setOffsetDateTime(row, ((OffsetDateTime) value).truncatedTo(MICROS));
      default -> {
        String text = TextForm.of(value);
        vector.setString(row, text);
        return text.length();
      }
    }
    return 0;
  }
}
