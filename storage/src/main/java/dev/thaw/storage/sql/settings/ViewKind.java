package dev.thaw.storage.sql.settings;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;

/** The namespaces that SQL sees. */
public enum ViewKind {
  COLDSET("The real Iceberg tables, with their history"),
  HOTSET("What Kafka holds now"),
  MERGED("Kafka and Iceberg together, each record once"),
  LATEST("The newest row of each key");

  private final String comment;

  ViewKind(String comment) {
    this.comment = comment;
  }

  public static Optional<ViewKind> of(Namespace namespace) {
    return Stream.of(values())
        .filter(view -> view.toString().equalsIgnoreCase(namespace.toString()))
        .findFirst();
  }

  public Namespace namespace() {
    return Namespace.of(toString());
  }

  public String comment() {
    return comment;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
