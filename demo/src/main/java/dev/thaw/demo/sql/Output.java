package dev.thaw.demo.sql;

import java.io.IOException;
import java.sql.SQLException;

/** Prints rows as they come. */
interface Output {
  void print(Results results) throws SQLException, IOException;
}
