package skep.hive;

import java.util.Arrays;
import java.util.List;

/** Refuses the properties that only skep implements, since the jar would misread a table that has one. */
final class Unsupported {
  /** Properties that are off if they are false. */
  private static final List<String> SWITCHES = Arrays.asList(
      "skep.join.short.records", "skep.repair.cut.chars", "skep.escape.controls", "skep.trim", "skep.implied.decimals",
      "skep.pad.short.records", "skep.keep.stray.quotes");
  /** Properties that are off if they are empty. */
  private static final List<String> OPTIONS = Arrays.asList(
      "skep.comment", "skep.record.match", "skep.header.match", "skep.footer.match", "skep.header.columns", "skep.compression",
      "skep.null.formats", "skep.date.formats", "skep.number.format", "skep.value.prefix", "skep.value.suffix");

  private Unsupported() {}

  static void refuse(TableProperties properties) {
    for (String key : properties.keys()) {
      if (isUnsupported(key, properties)) {
        throw new IllegalArgumentException("only skep has " + key + ", and its jar does not; rewrite the files with skep convert");
      }
    }
  }

  private static boolean isUnsupported(String key, TableProperties properties) {
    if (SWITCHES.stream().anyMatch(property -> isFormOf(key, property))) {
      return !properties.get(key).trim().equalsIgnoreCase("false");
    } else if (OPTIONS.stream().anyMatch(property -> isFormOf(key, property))) {
      return !properties.get(key).isEmpty();
    }
    // Hive has timestamp.formats only for a whole table.
    return key.equals("skep.record.bytes") ? !properties.get(key).trim().equals("0") : key.startsWith("timestamp.formats.");
  }

  /** Reports whether a key is a property, or its form for one column, such as skep.trim.name. */
  private static boolean isFormOf(String key, String property) {
    return key.startsWith(property) && (key.length() == property.length() || key.charAt(property.length()) == '.');
  }
}
