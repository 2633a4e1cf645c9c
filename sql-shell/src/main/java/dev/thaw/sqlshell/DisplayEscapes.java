package dev.thaw.sqlshell;

import dev.thaw.proxy.log.SafeText;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** Escapes the characters and bytes that a terminal cannot show. */
final class DisplayEscapes {
  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  /** Control characters, and the marks that reorder a line. */
  private static final Pattern CONTROL =
      Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\x{202a}-\\x{202e}\\x{2066}-\\x{2069}]");

  private DisplayEscapes() {}

  /** Unlike {@link SafeText#of}, this leaves alone a value that looks like a credential. */
  static String text(String text) {
    return isPrintableAscii(text) ? text : SafeText.escaped(text, CONTROL);
  }

  /** Nearly all text is, and this test is far cheaper than a pattern. */
  static boolean isPrintableAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < ' ' || text.charAt(i) > '~') {
        return false;
      }
    }
    return true;
  }

  /** Writes bytes as in a BLOB literal, where printable ASCII stands for itself. */
  static String bytes(byte[] bytes) {
    StringBuilder text = new StringBuilder(bytes.length);
    for (byte one : bytes) {
      if (one >= ' ' && one <= '~' && one != '\\') {
        text.append((char) one);
      } else {
        HEX.toHexDigits(text.append("\\x"), one);
      }
    }
    return text.toString();
  }
}
