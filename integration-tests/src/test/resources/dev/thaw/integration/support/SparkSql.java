import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Runs each line of its input as SQL, and prints the rows, then "[done]" or "[failed]". An empty
 * line starts a new session.
 */
public class SparkSql {
  public static void main(String[] arguments) throws IOException {
    SparkSession session = SparkSession.builder().getOrCreate();
    session.sparkContext().setLogLevel("WARN");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      try {
        if (line.isEmpty()) {
          session = session.newSession();
        } else {
          for (Row row : session.sql(line).collectAsList()) {
            System.out.println(row.mkString(" "));
          }
        }
        System.out.println("[done]");
      } catch (Exception e) {
        e.printStackTrace(System.out);
        System.out.println("[failed]");
      }
    }
    session.stop();
  }
}
