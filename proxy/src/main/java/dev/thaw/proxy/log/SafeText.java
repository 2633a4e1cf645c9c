package dev.thaw.proxy.log;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes text fit to print, whoever wrote it: a client, a driver or a library. */
public final class SafeText {
  private static final String HIDDEN = "[hidden]";
  private static final int MIN_SECRET_LENGTH = 4;
  private static final Pattern CREDENTIALS =
      Pattern.compile(
          "(?i)(?<=password=|secret=|token=)(\"[^\"]*\"|[^&;\\s]+)|(?<=://)[^/@\\s]+(?=@)");
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");
  private static final Set<String> SECRETS = ConcurrentHashMap.newKeySet();

  private SafeText() {}

  /** From now on, hides {@code secret} and any credentials inside it. */
  public static void hide(String secret) {
    Stream.concat(
            Stream.of(secret),
            CREDENTIALS.matcher(secret).results().map(found -> found.group().replace("\"", "")))
        .filter(text -> text.length() >= MIN_SECRET_LENGTH)
        .forEach(SECRETS::add);
  }

  public static String of(String text) {
    String safe = CREDENTIALS.matcher(text).replaceAll(HIDDEN);
    for (String secret : SECRETS) {
      safe = safe.replace(secret, HIDDEN);
    }
    return escaped(safe, CONTROL);
  }

  /** Writes each character that {@code unprintable} matches as a Unicode escape. */
  public static String escaped(String text, Pattern unprintable) {
    return unprintable
        .matcher(text)
        .replaceAll(found -> "\\\\u%04x".formatted((int) found.group().charAt(0)));
  }
}
