package dev.thaw.codec.encode.protobuf;

import dev.thaw.codec.decode.protobuf.ProtoFiles;
import dev.thaw.codec.encode.binding.LegalNames;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.StructMember;
import dev.thaw.codec.format.WriterSchema;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types.NestedField;

/** Derives a proto3 file from columns. The package marks it, as registries may drop comments. */
public final class ProtoDerivation {
  private static final int FIRST_RESERVED = 19_000;
  private static final int LAST_RESERVED = 19_999;
  private static final int MAX_NUMBER = (1 << 29) - 1;

  private final SortedSet<String> imports = new TreeSet<>();
  private final List<StringBuilder> messages = new ArrayList<>();
  private final Set<String> messageNames = new HashSet<>();

  private ProtoDerivation() {}

  public static String derive(SourceColumn source, String name) {
    ProtoDerivation file = new ProtoDerivation();
    file.message(source, name);
    StringBuilder text = new StringBuilder("syntax = \"proto3\";\n");
    text.append("package ").append(LegalNames.MARK).append(";\n");
    file.imports.forEach(path -> text.append("import \"").append(path).append("\";\n"));
    file.messages.forEach(text::append);
    return text.toString();
  }

  public static boolean isDerived(WriterSchema schema) {
    return isDerived(new ProtoFiles(schema));
  }

  static boolean isDerived(ProtoFiles files) {
    return files.writerFile().packageName().equals(LegalNames.MARK);
  }

  /** Anything but a struct is wrapped in a message of one field. Returns the message's name. */
  private String message(SourceColumn source, String wanted) {
    String name = LegalNames.unique(wanted, messageNames);
    StringBuilder text = new StringBuilder("\nmessage " + name + " {\n");
    // A message precedes the messages that it uses, so the record's own comes first.
    messages.add(text);
    if (source.is(TypeID.STRUCT)) {
      List<StructMember> members = source.members();
      List<NestedField> columns = source.type().asStructType().fields();
      List<String> names = LegalNames.ofFields(members);
      List<Integer> numbers = numbers(columns);
      for (int i = 0; i < names.size(); i++) {
        SourceColumn column = members.get(i).source();
        text.append(field(column, columns.get(i).isOptional(), names.get(i), numbers.get(i), name));
      }
    } else {
      text.append(field(source, false, "value", 1, name));
    }
    text.append("}\n");
    return name;
  }

  /** Field ids never change, so a number keeps its meaning when other columns come and go. */
  private static List<Integer> numbers(List<NestedField> columns) {
    List<Integer> ids = columns.stream().map(NestedField::fieldId).toList();
    long usable =
        ids.stream()
            .filter(
                id -> id >= 1 && id <= MAX_NUMBER && (id < FIRST_RESERVED || id > LAST_RESERVED))
            .distinct()
            .count();
    return usable == ids.size() ? ids : IntStream.rangeClosed(1, ids.size()).boxed().toList();
  }

  private String field(
      SourceColumn source, boolean isOptional, String name, int number, String owner) {
    String inner = owner + "_" + LegalNames.ofType(name);
    String type;
    if (source.is(TypeID.LIST)) {
      type = "repeated " + type(source.element(), inner);
    } else if (!source.is(TypeID.MAP)) {
      type = type(source, inner);
      type = isOptional && ProtoScalars.isScalar(type) ? "optional " + type : type;
    } else if (source.key().is(TypeID.STRING, TypeID.INTEGER, TypeID.LONG, TypeID.BOOLEAN)) {
      type = "map<" + type(source.key(), inner) + ", " + type(source.value(), inner) + ">";
    } else {
      type = "repeated " + type(source.entries().source().element(), inner);
    }
    return "  " + type + " " + name + " = " + number + ";\n";
  }

  private String type(SourceColumn source, String name) {
    return switch (source.type().typeId()) {
      case STRUCT, LIST, MAP -> message(source, name);
      case BOOLEAN -> "bool";
      case INTEGER -> "int32";
      case LONG -> "int64";
      case FLOAT -> "float";
      case DOUBLE -> "double";
      case BINARY, FIXED -> "bytes";
      case DATE -> imported("google/type/date.proto", "google.type.Date");
      case TIME -> imported("google/type/timeofday.proto", "google.type.TimeOfDay");
      case TIMESTAMP, TIMESTAMP_NANO ->
          imported("google/protobuf/timestamp.proto", "google.protobuf.Timestamp");
      default -> "string";
    };
  }

  private String imported(String file, String type) {
    imports.add(file);
    return type;
  }
}
