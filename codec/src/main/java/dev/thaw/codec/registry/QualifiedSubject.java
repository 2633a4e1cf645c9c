package dev.thaw.codec.registry;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A subject, which Confluent spells {@code :.context:name} outside the default context.
 *
 * @param context without its dot, and empty for the default one. Where it is absent, the registry
 *     looks in the default context and then in the others.
 */
public record QualifiedSubject(Optional<String> context, String name) {
  private static final Pattern QUALIFIED = Pattern.compile(":\\.([^:]*):(.*)");

  /** The {@code context} applies if the text names none. */
  public static QualifiedSubject parse(String text, Optional<String> context) {
    Matcher parts = QUALIFIED.matcher(text);
    return parts.matches()
        ? new QualifiedSubject(Optional.of(parts.group(1)), parts.group(2))
        : new QualifiedSubject(context, text);
  }

  @Override
  public String toString() {
    return context.filter(named -> !named.isEmpty()).map(":.%s:"::formatted).orElse("") + name;
  }
}
