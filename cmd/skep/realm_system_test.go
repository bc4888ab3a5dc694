//go:build system

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// realm is a KDC, and the servers that trust it. They all run as hive/localhost, and the user is bee.
type realm struct {
	user
	hdfs                hdfsCluster
	hdfsPort, zooKeeper string
	s3                  string   // its endpoint, if there is one
	signedPort          string   // where the NameNode offers only integrity
	hadoop              []string // the settings that servers and clients share
}

const servicePrincipal = "hive/localhost@BEES.TEST"

func startRealm(t *testing.T) realm {
	r := realm{user: newUser(t), hdfsPort: freePort(t), signedPort: freePort(t)}
	r.startKDC()
	r.startZooKeeper()
	r.startHDFS()
	return r
}

func (r realm) path(name string) string { return filepath.Join(r.dir, name) }

// kerberos runs one of Kerberos's own tools.
func (r realm) kerberos(args ...string) {
	r.Helper()
	output(r, "env", slices.Concat([]string{"KRB5_CONFIG=" + r.path("krb5.conf"), "KRB5_KDC_PROFILE=" + r.path("krb5.conf")}, args)...)
}

func (r realm) startKDC() {
	r.write("krb5.conf", fmt.Sprintf(`[libdefaults]
default_realm = BEES.TEST
dns_lookup_kdc = false
dns_canonicalize_hostname = false
udp_preference_limit = 1
[realms]
BEES.TEST = {
 kdc = 127.0.0.1:%[1]s
 kdc_listen = 127.0.0.1:%[1]s
 kdc_tcp_listen = 127.0.0.1:%[1]s
 database_name = %[2]s/principals
 key_stash_file = %[2]s/stash
}
[logging]
kdc = STDERR
`, freePort(r), r.dir))
	r.kerberos("/usr/sbin/kdb5_util", "create", "-s", "-P", "master")
	for _, command := range []string{
		"addprinc -randkey hive/localhost", "addprinc -randkey HTTP/localhost", "addprinc -randkey hive/elsewhere",
		"ktadd -k " + r.path("hive.keytab") + " hive/localhost HTTP/localhost",
		"addprinc -randkey +requires_preauth bee", "ktadd -k " + r.path("stale.keytab") + " bee", "ktadd -k " + r.path("bee.keytab") + " bee",
		`addprinc -randkey -maxlife "3 seconds" mayfly`, "ktadd -k " + r.path("mayfly.keytab") + " mayfly",
		"addprinc -randkey gone", "ktadd -k " + r.path("gone.keytab") + " gone", "delprinc -force gone",
	} {
		r.kerberos("/usr/sbin/kadmin.local", "-q", command)
	}
	kdc := exec.CommandContext(r.Context(), "/usr/sbin/krb5kdc", "-n")
	kdc.Env = r.with("KRB5_CONFIG="+r.path("krb5.conf"), "KRB5_KDC_PROFILE="+r.path("krb5.conf")).env
	serve(r.T, kdc, "commencing operation")
}

func (r *realm) startZooKeeper() {
	port := freePort(r)
	r.zooKeeper = "127.0.0.1:" + port
	r.write("zoo.cfg", "dataDir="+r.path("zoo")+"\nclientPortAddress=127.0.0.1\nclientPort="+port+"\nadmin.enableServer=false\nmaxSessionTimeout=600000\n")
	serve(r.T, exec.CommandContext(r.Context(), "java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar",
		"org.apache.zookeeper.server.ZooKeeperServerMain", r.path("zoo.cfg")), "binding to port")
}

// jvm returns a JVM whose class path starts with a directory of settings.
func jvm(t *testing.T, version, dir string, args ...string) *exec.Cmd {
	java, options := javaFor(t, version)
	classPath := classes(version)
	if len(version) == 1 {
		classPath = classes("S3A") + ":" + classPath
	}
	options = append(options, "-Djava.io.tmpdir="+dir, "-Duser.timezone=Asia/Shanghai", "-cp", dir+":"+jar(t)+":"+classPath)
	command := exec.CommandContext(t.Context(), java, append(options, args...)...)
	command.Dir = dir
	return command
}

func (r realm) java(version, dir string, args ...string) *exec.Cmd {
	return jvm(r.T, version, dir, append([]string{"-Djava.security.krb5.conf=" + r.path("krb5.conf")}, args...)...)
}

// startKeyServer returns the URI of Hadoop's KMS. Only bee and hive may use its keys.
func (r realm) startKeyServer() string {
	server, port := newUser(r.T), freePort(r)
	server.write("core-site.xml", hadoopConf())
	server.write("kms-site.xml", hadoopConf("hadoop.kms.http.host", "localhost", "hadoop.kms.http.port", port,
		"hadoop.kms.key.provider.uri", "jceks://file@"+server.dir+"/keys", "hadoop.kms.authentication.type", "kerberos",
		"hadoop.kms.authentication.kerberos.principal", "HTTP/localhost",
		"hadoop.kms.authentication.kerberos.keytab", r.path("hive.keytab"),
		"hadoop.kms.proxyuser.hive.users", "*", "hadoop.kms.proxyuser.hive.hosts", "*"))
	server.write("kms-acls.xml", hadoopConf("default.key.acl.MANAGEMENT", "hive", "default.key.acl.GENERATE_EEK", "hive",
		"default.key.acl.READ", "*", "default.key.acl.DECRYPT_EEK", "bee,hive"))
	server.write("log4j.properties", "log4j.rootLogger=INFO,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\n"+
		"log4j.appender.out.layout=org.apache.log4j.SimpleLayout\n")

	serve(r.T, r.java("KMS", server.dir, "KeyServer", server.dir), "Started ServerConnector")
	return "kms://http@localhost:" + port + "/kms"
}

func (r *realm) startHDFS() {
	keytab := r.path("hive.keytab")
	r.hadoop = []string{
		"fs.defaultFS", "hdfs://localhost:" + r.hdfsPort, "hadoop.security.authentication", "kerberos", "hadoop.rpc.protection", "privacy",
		"dfs.namenode.kerberos.principal", "hive/_HOST@BEES.TEST", "dfs.data.transfer.protection", "privacy", "fs.permissions.umask-mode", "000",
	}
	keyProvider := r.startKeyServer()
	server := newUser(r.T)
	// A metastore acts for its client.
	server.write("core-site.xml", hadoopConf(slices.Concat(r.hadoop, []string{"hadoop.proxyuser.hive.hosts", "*", "hadoop.proxyuser.hive.users", "*"})...))
	server.write("hdfs-site.xml", hadoopConf(slices.Concat(r.hadoop, []string{
		"dfs.namenode.kerberos.principal", servicePrincipal, "dfs.namenode.keytab.file", keytab,
		"dfs.datanode.kerberos.principal", servicePrincipal, "dfs.datanode.keytab.file", keytab,
		"dfs.web.authentication.kerberos.principal", "HTTP/localhost@BEES.TEST", "dfs.web.authentication.kerberos.keytab", keytab,
		"hadoop.security.key.provider.path", keyProvider,
		"hadoop.security.saslproperties.resolver.class", "org.apache.hadoop.security.IngressPortBasedResolver",
		"dfs.namenode.servicerpc-address", "127.0.0.1:" + r.signedPort, "ingress.port.sasl.configured.ports", r.signedPort,
		"ingress.port.sasl.prop." + r.signedPort, "integrity",
		"hadoop.rpc.protection", "privacy,integrity", // that port is also the DataNode's
		"dfs.block.access.token.enable", "true", "ignore.secure.ports.for.testing", "true",
	})...))
	r.hdfs = hdfsCluster{port: r.hdfsPort, commandPort: freePort(r), root: "hdfs://localhost:" + r.hdfsPort}
	serve(r.T, r.java("HDFS", server.dir, "Cluster", server.dir+"/data", r.hdfsPort, r.hdfs.commandPort), "ready")
}

// client gives a user the realm's settings, and bee's keytab.
func (r realm) client(u user) user {
	u.write("conf/core-site.xml", hadoopConf(r.hadoop...))
	if r.s3 != "" {
		u = u.with("AWS_ENDPOINT_URL="+r.s3, "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=secret")
	}
	return u.with("KRB5_CONFIG="+r.path("krb5.conf"), "KRB5CCNAME="+u.dir+"/tickets", "SKEP_KEYTAB="+r.path("bee.keytab"),
		"HADOOP_CONF_DIR="+u.dir+"/conf", "TZ=Asia/Shanghai")
}

const metastoreClass = "org.apache.hadoop.hive.metastore.HiveMetaStore"

// metastoreWithLocks returns the class and the arguments that start a metastore with the tables for transactions.
func metastoreWithLocks(server user, version, port string) []string {
	schema := "-"
	if archive := regexp.MustCompile(`[^:]*-bin\.tar\.gz`).FindString(classes(version)); archive != "" {
		schema = server.dir + "/schema.sql"
		server.write("schema.sql", output(server, "tar", "-xzOf", archive, "--wildcards", "*/hive-schema-4.0.0.derby.sql"))
	}
	return []string{"Metastore", schema, "-v", "-p", port}
}

// withS3 starts an S3 server, and gives the realm's servers and clients its settings.
func (r realm) withS3() realm {
	r.s3 = "http://127.0.0.1:" + startS3(r.T)
	r.hadoop = slices.Concat(r.hadoop, []string{
		"fs.s3a.endpoint", r.s3, "fs.s3a.endpoint.region", "us-east-1", "fs.s3a.path.style.access", "true",
		"fs.s3a.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
		"fs.s3a.access.key", "id", "fs.s3a.secret.key", "secret", "fs.s3a.change.detection.mode", "none",
		"fs.s3a.fast.upload.buffer", "array",
	})
	return r
}

// metastoreSite returns the names and values of a metastore's settings.
func metastoreSite(t *testing.T, warehouse string) []string {
	site := []string{
		"hive.metastore.warehouse.dir", warehouse, "hive.warehouse.subdir.inherit.perms", "false",
		"hive.metastore.event.db.notification.api.auth", "false",
		"hive.metastore.metadata.transformer.class", " ", "hive.metastore.task.threads.always", " ",
	}
	for line := range strings.Lines(readFile(t, project(t, "tools/hive/hive.properties"))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		site = append(site, name, value)
	}
	return site
}

// compacting are the settings under which Hive compacts by itself, and soon. Hive 3 does so in its metastore.
var compacting = []string{
	"hive.compactor.initiator.on", "true", "hive.compactor.cleaner.on", "true", "hive.compactor.worker.threads", "1",
	"hive.compactor.check.interval", "5s", "hive.compactor.cleaner.run.interval", "1000ms", "hive.compactor.worker.sleep.time", "1000ms",
	"hive.support.concurrency", "true", "hive.txn.manager", "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
	"yarn.resourcemanager.principal", servicePrincipal,
}

// securedHive is a standalone metastore and HiveServer2, and a user of them.
type securedHive struct {
	engine
	realm                    realm
	metastorePort, metastore string
}

// startHive gives each version another way to log in, so that together they have them all.
func (r realm) startHive(t *testing.T, version string, u user) securedHive {
	r.T = t
	port, keytab, server := freePort(t), r.path("hive.keytab"), newUser(t)
	h := securedHive{engine: engine{user: r.client(u), name: "hive" + version}, realm: r, metastorePort: freePort(t)}
	h.metastore, h.warehouse = "thrift://localhost:"+h.metastorePort, "hdfs://localhost:"+r.hdfsPort+"/hive"+version
	protection := map[string]string{"2": "authentication", "3": "integrity", "4": "privacy"}[version]
	site := append(metastoreSite(t, h.warehouse),
		"hive.metastore.sasl.enabled", "true", "hive.metastore.kerberos.principal", servicePrincipal, "hive.metastore.kerberos.keytab.file", keytab)
	if version != "2" {
		site = append(site, compacting...)
	}
	if version == "4" { // as it comes: a plain CREATE TABLE makes an external table
		site = append(site, "hive.metastore.metadata.transformer.class", "org.apache.hadoop.hive.metastore.MetastoreDefaultTransformer",
			"hive.metastore.warehouse.external.dir", h.warehouse, "hive.metastore.warehouse.dir", h.warehouse+"-managed")
	}
	server.write("metastore/core-site.xml", hadoopConf(append(slices.Clone(r.hadoop), "hadoop.rpc.protection", "privacy,"+protection)...))
	server.write("metastore/hive-site.xml", hadoopConf(site...))
	serve(t, r.java(version, server.dir+"/metastore", metastoreWithLocks(server, version, h.metastorePort)...), "Starting hive metastore")
	h.await("--metastore", h.metastore, "-e", "SHOW DATABASES")

	settings := append(site, "hive.metastore.uris", h.metastore, "yarn.resourcemanager.principal", servicePrincipal,
		"hive.server2.authentication", "KERBEROS", "hive.server2.authentication.kerberos.principal", servicePrincipal, "hive.server2.authentication.kerberos.keytab", keytab,
		"hive.server2.thrift.bind.host", "localhost", "hive.server2.thrift.port", port, "hive.server2.thrift.http.port", port,
		"hive.exec.scratchdir", "/scratch"+version, "hive.stats.autogather", "true", "hive.compute.query.using.stats", "true",
		"hive.support.concurrency", "true", "hive.txn.manager", "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
		"hive.zookeeper.quorum", r.zooKeeper, "hive.server2.zookeeper.namespace", "hive"+version, "hive.zookeeper.kerberos.enabled", "false")
	h.url = "jdbc:hive2://localhost:" + port + "/default;principal=hive/_HOST@BEES.TEST"
	switch version {
	case "2":
		settings = append(settings, "hive.server2.thrift.sasl.qop", "auth-int")
	case "3":
		settings = append(settings, "hive.server2.transport.mode", "http")
		h.url += ";transportMode=http;httpPath=cliservice"
	case "4":
		settings = append(settings, "hive.server2.thrift.sasl.qop", "auth-conf", "hive.server2.support.dynamic.service.discovery", "true")
		h.url = "jdbc:hive2://127.0.0.1:" + freePort(t) + "," + r.zooKeeper + "/;serviceDiscoveryMode=zooKeeper;zooKeeperNamespace=hive4"
	}
	var properties strings.Builder
	for i := 0; i < len(settings); i += 2 {
		fmt.Fprintf(&properties, "%s=%s\n", settings[i], settings[i+1])
	}
	server.write("server/core-site.xml", hadoopConf(r.hadoop...))
	server.write("server/hive.properties", properties.String())
	serve(t, r.java(version, server.dir+"/server", "Server", "hive.properties"), "HiveServer2 has started")
	h.await(h.args("SELECT 1")...)
	return h
}
