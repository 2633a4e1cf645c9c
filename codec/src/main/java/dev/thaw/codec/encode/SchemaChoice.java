package dev.thaw.codec.encode;

import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.encode.binding.BodyWriter;
import dev.thaw.codec.encode.binding.LegalNames;
import dev.thaw.codec.encode.binding.MismatchException;
import dev.thaw.codec.encode.binding.PlanningNotes;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.registry.RegisteredSchema;
import dev.thaw.codec.registry.SchemaRefusedException;
import dev.thaw.codec.value.BadRecordException;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;

/** Decides which schema one encoder writes: a given one, the subject's latest, or a derived one. */
final class SchemaChoice {
  private final SchemaRegistry registry;
  private final EncoderSettings settings;
  private final SourceColumn source;
  private final SchemaFormat format;
  private final String label;
  private final PlanningNotes notes;

  SchemaChoice(SchemaRegistry registry, EncoderSettings settings, SourceColumn source) {
    this.registry = registry;
    this.settings = settings;
    this.source = source;
    format = SchemaFormat.of(settings);
    label =
        settings.schemaId().isPresent()
            ? "schema " + settings.schemaId().getAsInt()
            : "the schema of subject " + settings.subject();
    notes = new PlanningNotes(label);
  }

  PayloadEncoder encoder(boolean mayRegister) {
    if (!registry.hasConfluentIds()) {
      throw new MismatchException(
          "%s cannot be written as %s unless schema-registry is set, without `glue` or `use-id: global`"
              .formatted(source, settings.format()),
          "format");
    }
    try {
      if (settings.schemaId().isPresent()) {
        int id = settings.schemaId().getAsInt();
        return encoder(id, plan(ofThisFormat(registry.find(id, settings.subject()))));
      }
      Optional<RegisteredSchema> latest = registry.latest(settings.subject());
      if (latest.isPresent() && !isDerived(ofThisFormat(latest.get().schema()))) {
        return encoder(latest.get().id(), plan(latest.get().schema()));
      }
      return derived(latest.map(RegisteredSchema::subject), mayRegister);
    } catch (BadRecordException e) {
      throw MismatchException.ofSchema("%s has no usable schema: %s".formatted(source, e.reason()));
    } catch (SchemaRefusedException e) {
      throw MismatchException.ofSchema(
          "the registry refuses the schema derived from %s for subject %s: %s"
              .formatted(source, settings.subject(), e.getMessage()));
    }
  }

  /** An {@code existing} subject includes its context, where its new versions belong. */
  private PayloadEncoder derived(Optional<String> existing, boolean mayRegister) {

    String subject = existing.orElse(settings.subject());
    String text = format.derive().apply(source, LegalNames.ofType(settings.subject()));
    WriterSchema schema = new WriterSchema(settings.format(), text, Map.of());
    // The plan comes first, so that nothing is registered for settings that cannot work.
    BodyWriter body = plan(schema);
    OptionalInt known = existing.isPresent() ? registry.idOf(subject, schema) : OptionalInt.empty();
    if (known.isPresent() || mayRegister) {
      return encoder(known.orElseGet(() -> registry.register(subject, schema)), body);
    }
    notes.add(
        "a schema derived from the columns would be registered as %s subject %s"
            .formatted(existing.isPresent() ? "a new version of" : "the new", subject));
    return encoder(0, body);
  }

  private WriterSchema ofThisFormat(WriterSchema schema) {
    if (schema.format() != settings.format()) {
      throw new MismatchException(
          "%s is to be written as %s, but %s is %s"
              .formatted(source, settings.format(), label, schema.format()),
          "format",
          settings.schemaId().isPresent() ? "schema-id" : "subject");
    }
    return schema;
  }

  private boolean isDerived(WriterSchema schema) {
    return reading(() -> format.isDerived().test(schema));
  }

  private BodyWriter plan(WriterSchema schema) {
    return reading(() -> format.planner().plan(schema, source, notes));
  }

  /** Catches any exception, since each format's parser has its own for an invalid schema. */
  private <T> T reading(Supplier<T> work) {
    try {
      return work.get();
    } catch (MismatchException e) {
      throw e;
    } catch (RuntimeException e) {
      throw MismatchException.ofSchema(
          "%s cannot be read, so %s has none: %s".formatted(label, source, e.getMessage()));
    }
  }

  private PayloadEncoder encoder(int id, BodyWriter body) {
    return new PayloadEncoder(settings, OptionalInt.of(id), body, notes.list());
  }
}
