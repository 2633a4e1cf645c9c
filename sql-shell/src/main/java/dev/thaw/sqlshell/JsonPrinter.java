package dev.thaw.sqlshell;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.Writer;
import java.sql.SQLException;
import java.util.Base64;

/** Prints rows as JSON. docs/sql-command.md describes the format, which may not change. */
record JsonPrinter(Writer out) implements ResultPrinter {
  /** ASCII is safe on a terminal, and the same in every locale. */
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  /** A failure leaves the document open, so that part of a result cannot pass for all of it. */
  @Override
  public void print(ResultRows results) throws SQLException, IOException {
    out.write("{\"columns\":" + JSON.writeValueAsString(results.columns()) + ",\"rows\":[");
    String separator = "\n";
    for (JsonNode row; (row = results.next(Base64.getEncoder()::encodeToString)) != null; ) {
      out.write(separator + JSON.writeValueAsString(row));
      separator = ",\n";
    }
    out.write("\n]}\n");
    out.flush();
  }
}
