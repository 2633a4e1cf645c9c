package dev.thaw.codec.encode.json;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.codec.decode.json.SchemaDocuments;
import dev.thaw.codec.encode.binding.BodyWriter;
import dev.thaw.codec.encode.binding.FieldBinding;
import dev.thaw.codec.encode.binding.PlanningNotes;
import dev.thaw.codec.encode.binding.RecordBinder;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.StructMember;
import dev.thaw.codec.format.WriterSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type.TypeID;

/** Compiles a JSON Schema and the columns into the writer of their records. */
public final class JsonSchemaPlan {
  /** Matches the names that Kafka Connect gives the alternatives of a {@code oneOf}. */
  private static final Pattern ALTERNATIVE =
      Pattern.compile("connect_union_field_\\d+|io.confluent.connect.json.OneOf.field.\\d+");

  private final PlanningNotes notes;

  private JsonSchemaPlan(PlanningNotes notes) {
    this.notes = notes;
  }

  public static BodyWriter of(WriterSchema schema, SourceColumn source, PlanningNotes notes) {
    SchemaRules rules = SchemaRules.of(new SchemaDocuments(schema));
    JsonSchemaPlan plan = new JsonSchemaPlan(notes);
    if (source.type().isPrimitiveType()
        && rules.typesButNull().equals(List.of("object"))
        && !rules.properties().isEmpty()) {
      return PlainJson.body(plan.object(rules, source));
    }
    StructMember root = rules.allows("object") ? source.itself() : source.unwrapped();
    PlainJson.Element element = plan.element(rules, root.source());
    return PlainJson.body((value, json) -> element.write(root.get(value), json));
  }

  private JsonWriter writer(SchemaRules rules, SourceColumn source) {
    if (source.isUntyped() || (rules.isOpen() && source.type().isNestedType())) {
      return PlainJson.of(source);
    } else if (source.type().isPrimitiveType()) {
      return JsonScalars.of(rules, source);
    } else if (source.is(TypeID.STRUCT) && isAlternatives(source)) {
      return alternatives(rules, source);
    } else if (source.is(TypeID.STRUCT) && rules.names("object")) {
      return rules.properties().isEmpty() ? PlainJson.of(source) : object(rules, source);
    } else if (source.is(TypeID.LIST) && rules.names("array")) {
      return PlainJson.array(element(rules.items(), source.element()));
    } else if (source.is(TypeID.MAP) && rules.names("object")) {
      return PlainJson.map(source.key(), element(rules.otherProperties(), source.value()));
    } else if (source.is(TypeID.MAP) && rules.names("array")) {
      StructMember entries = source.entries();
      JsonWriter list = writer(rules, entries.source());
      return (value, json) -> list.write(entries.require(value), json);
    }
    throw rules.castOf(source).wrongType();
  }

  private JsonWriter object(SchemaRules rules, SourceColumn source) {
    RecordBinder fields = RecordBinder.of(source, rules.properties(), notes);
    List<JsonWriter> properties =
        rules.properties().stream().map(name -> property(rules, name, fields)).toList();
    return (value, json) -> {
      json.writeStartObject();
      for (JsonWriter property : properties) {
        property.write(value, json);
      }
      json.writeEndObject();
    };
  }

  /** Returns a writer that takes the whole struct, and writes a name and a value, or nothing. */
  private JsonWriter property(SchemaRules object, String name, RecordBinder fields) {
    SchemaRules rules = object.property(name);
    boolean isRequired = object.requires(name);
    Optional<String> absent = absent(object, name, rules, fields.has(name));
    if (!fields.has(name) && isRequired && absent.isEmpty()) {
      throw fields.missing(name);
    } else if (!fields.has(name)) {
      fields.noteUnfilled(name);
    }
    FieldBinding<JsonWriter> binding = fields.plan(name, column -> writer(rules, column));
    return (struct, json) -> {
      FieldBinding.Found<JsonWriter> found = binding.firstValue(struct);
      if (found != null) {
        json.writeFieldName(name);
        found.writer().write(found.value(), json);
      } else if (absent.isPresent()) {
        json.writeFieldName(name);
        json.writeRawValue(absent.get());
      } else if (isRequired) {
        throw fields.missing(name);
      }
    };
  }

  /** Returns the JSON for a missing value, if any. A needless null could match another branch. */
  private static Optional<String> absent(
      SchemaRules object, String name, SchemaRules rules, boolean hasColumn) {
    if (hasColumn && rules.names("null") && object.alwaysHas(name)) {
      return Optional.of("null");
    } else if (!object.requires(name)) {
      return Optional.empty();
    }
    return rules
        .keyword("default")
        .map(JsonNode::toString)
        .or(() -> Optional.of("null").filter(rules::allows));
  }

  private static boolean isAlternatives(SourceColumn struct) {
    return !struct.members().isEmpty()
        && struct.members().stream().allMatch(it -> ALTERNATIVE.matcher(it.name()).matches());
  }

  private JsonWriter alternatives(SchemaRules rules, SourceColumn source) {
    List<FieldBinding.Option<JsonWriter>> options = new ArrayList<>();
    for (StructMember member : source.members()) {
      SourceColumn column = member.source();
      // Here a string column holds no JSON, since every other type has a column of its own.
      JsonWriter writer = column.is(TypeID.STRING) ? PlainJson.of(column) : writer(rules, column);
      options.add(new FieldBinding.Option<>(member, writer));
    }
    FieldBinding<JsonWriter> binding = new FieldBinding<>(options);
    PlainJson.Element nothing = element(rules, source.untyped());
    return (value, json) -> {
      FieldBinding.Found<JsonWriter> found = binding.firstValue(value);
      if (found == null) {
        nothing.write(null, json);
      } else {
        found.writer().write(found.value(), json);
      }
    };
  }

  private PlainJson.Element element(SchemaRules rules, SourceColumn source) {
    JsonWriter writer = writer(rules, source);
    return (value, json) -> {
      if (value == null && !rules.allows("null")) {
        throw rules.castOf(source).nullValue();
      }
      writer.writeOrNull(value, json);
    };
  }
}
