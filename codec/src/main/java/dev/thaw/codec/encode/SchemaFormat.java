package dev.thaw.codec.encode;

import dev.thaw.codec.encode.avro.AvroDerivation;
import dev.thaw.codec.encode.avro.AvroPlan;
import dev.thaw.codec.encode.binding.BodyWriter;
import dev.thaw.codec.encode.binding.PlanningNotes;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.json.JsonSchemaDerivation;
import dev.thaw.codec.encode.json.JsonSchemaPlan;
import dev.thaw.codec.encode.protobuf.ProtoDerivation;
import dev.thaw.codec.encode.protobuf.ProtoPlan;
import dev.thaw.codec.format.WriterSchema;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/**
 * What differs between the formats that have a schema.
 *
 * @param derive makes a schema's text from the columns and a name for their struct
 * @param isDerived recognizes such a schema, as the registry returns it
 */
record SchemaFormat(
    BiFunction<SourceColumn, String, String> derive,
    Predicate<WriterSchema> isDerived,
    Planner planner) {

  interface Planner {
    BodyWriter plan(WriterSchema schema, SourceColumn source, PlanningNotes notes);
  }

  static SchemaFormat of(EncoderSettings settings) {
    return switch (settings.format()) {
      case AVRO ->
          new SchemaFormat(
              AvroDerivation::derive,
              AvroDerivation::isDerived,
              (schema, source, notes) -> AvroPlan.of(schema, source, settings.prefix(), notes));
      case PROTOBUF ->
          new SchemaFormat(
              ProtoDerivation::derive,
              ProtoDerivation::isDerived,
              (schema, source, notes) ->
                  ProtoPlan.of(schema, settings.message(), source, settings.prefix(), notes));
      case JSON_SCHEMA ->
          new SchemaFormat(
              JsonSchemaDerivation::derive, JsonSchemaDerivation::isDerived, JsonSchemaPlan::of);
      case BYTES, STRING, JSON ->
          throw new IllegalArgumentException(settings.format() + " has no schema");
    };
  }
}
