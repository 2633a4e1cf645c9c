package dev.thaw.codec.encode.binding;

import dev.thaw.codec.columns.table.ColumnNames;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Makes names for a derived schema. Avro and Protobuf allow only ASCII word characters. */
public final class LegalNames {
  /** A property of a derived schema, and the namespace of its types. */
  public static final String MARK = "thaw.rebuilt";

  private static final Pattern ILLEGAL = Pattern.compile("\\W");
  private static final Pattern SEPARATORS = Pattern.compile("[\\W_]+");

  private LegalNames() {}

  /** Returns a different name for each member. A name that is legal already is kept. */
  public static List<String> ofFields(List<StructMember> members) {
    Set<String> taken = new HashSet<>();
    members.forEach(member -> taken.add(member.name()));
    List<String> names = new ArrayList<>();
    for (StructMember member : members) {
      String legal = legal(member.name());
      names.add(legal.equals(member.name()) ? legal : unique(legal, taken));
    }
    return names;
  }

  /** {@code orders-value} gives {@code OrdersValue}. */
  public static String ofType(String name) {
    StringBuilder type = new StringBuilder();
    SEPARATORS
        .splitAsStream(name)
        .filter(word -> !word.isEmpty())
        .forEach(
            word -> type.append(Character.toUpperCase(word.charAt(0))).append(word.substring(1)));
    return legal(type.toString());
  }

  /** Adds the name that it returns to those that are taken. */
  public static String unique(String name, Set<String> taken) {
    return ColumnNames.firstFree(name, taken::add);
  }

  private static String legal(String name) {
    String plain = ILLEGAL.matcher(name).replaceAll("_");
    return plain.isEmpty() || Character.isDigit(plain.charAt(0)) ? "_" + plain : plain;
  }
}
