package dev.thaw.sqlshell;

import java.io.IOException;
import java.sql.SQLException;

/** Prints rows as they come. */
interface ResultPrinter {
  void print(ResultRows results) throws SQLException, IOException;
}
