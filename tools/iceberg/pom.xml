<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>skep</groupId>
  <artifactId>iceberg</artifactId>
  <version>1</version>
  <description>Lists the jar with which the tests' Spark keeps Iceberg tables.</description>
  <dependencies>
    <dependency>
      <groupId>org.apache.iceberg</groupId><artifactId>iceberg-spark-runtime-4.1_2.13</artifactId><version>1.12.0</version>
    </dependency>
  </dependencies>
</project>
