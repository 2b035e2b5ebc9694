"""Maven and Gradle builds, offline, from the user's downloads."""

import shutil
from pathlib import Path

import pytest

from git_reaper.checks.configuration import settings_in
from git_reaper.checks.hampered import hampered
from git_reaper.checks.report import Report
from git_reaper.errors import UsageError
from git_reaper.records.results import Check, Result
from tests.checks.opened import need, places, project_of, statuses

DEBIAN = Path("/usr/share/maven-repo")
SOURCE = "core/src/main/java/shop/Cart.java"
TEST = "core/src/test/java/shop/CartTest.java"
JAVA = {
    SOURCE: "package shop;\nclass Cart { static int half(int n) { return n / 0; } }\n",
    TEST: """\
package shop;
import org.junit.*;
public class CartTest {
  @Test public void halves() { Assert.assertEquals(2, Cart.half(4)); }
  @Test public void saves() throws Exception {
    java.io.File.createTempFile("cart", null);
    new java.io.File(System.getProperty("user.home"), ".cart").createNewFile();
  }
  @Ignore @Test public void later() {}
}
""",
    "core/src/test/resources/TEST-data.xml": '<testsuite><testcase name="data"/></testsuite>',
    "web/src/test/java/web/Cart.java": "package web;\nclass Cart {}\n",
    "web/src/test/java/web/PageTest.java": (
        "package web;\npublic class PageTest { @org.junit.Test public void shows() {} }\n"
    ),
    ".gitignore": "target\nbuild\n.gradle\n",
}
EXPECTED = {
    "shop.CartTest::halves": "failed",
    "shop.CartTest::saves": "passed",
    "shop.CartTest::later": "skipped",
    "web.PageTest::shows": "passed",
}
SETTINGS = """\
\ufeff<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
  <servers><server><id>work</id><password>hunter2</password></server></servers>
  <proxies><proxy><password>hunter2</password></proxy></proxies>
  <mirrors><mirror>
    <id>work</id><mirrorOf>*</mirrorOf><url>https://me:hunter2@example.invalid/hunter2</url>
  </mirror></mirrors>
  <profiles><profile><id>sign</id><properties><key>hunter2</key></properties></profile></profiles>
</settings>
"""


@pytest.fixture(autouse=True)
def quick_start(monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")


def named(name, group="shop", version="1"):
    return f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"


def pom(name, rest=""):
    return f"<project><modelVersion>4.0.0</modelVersion>{named(name)}{rest}</project>"


def in_home(files):
    for name, text in files.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(text)


def debian(path):
    """Return the newest version of an artifact that Debian has installed."""
    versions = [jar.parent.name for jar in DEBIAN.glob(f"{path}/[0-9]*[0-9]/*.jar")]
    if not versions:
        pytest.skip(f"{path} is not installed; see .ci/run")
    return max(versions, key=lambda version: [int(part) for part in version.split(".")])


def maven_project():
    need("mvn", "javac")
    in_home(
        {".m2/settings.xml": f"<settings><localRepository>{DEBIAN}</localRepository></settings>"}
    )
    names = [f"maven-{name}-plugin" for name in ("resources", "compiler", "surefire")]
    group = "org.apache.maven.plugins"
    plugins = (named(name, group, debian(f"org/apache/maven/plugins/{name}")) for name in names)
    shared = f"""<packaging>pom</packaging>
        <modules><module>core</module><module>web</module></modules>
        <properties>
          <maven.compiler.source>8</maven.compiler.source>
          <maven.compiler.target>8</maven.compiler.target>
        </properties>
        <dependencies>
          <dependency>{named("junit", "junit", debian("junit/junit"))}</dependency>
        </dependencies>
        <build><plugins><plugin>{"</plugin><plugin>".join(plugins)}</plugin></plugins></build>"""
    parent = f"<parent>{named('all')}</parent>"
    uses_core = f"<dependencies><dependency>{named('core')}</dependency></dependencies>"
    return {
        "pom.xml": pom("all", shared),
        "core/pom.xml": pom("core", parent),
        "web/pom.xml": pom("web", parent + uses_core),
    }


def gradle_project():
    need("gradle", "javac")
    debian("junit/junit")
    jars = "'/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar'"
    build = f"apply plugin: 'java'\ndependencies {{ testImplementation files({jars}) }}"
    return {"settings.gradle": "include 'core', 'web'", "build.gradle": f"subprojects {{{build}}}"}


@pytest.mark.parametrize("build", [maven_project, gradle_project])
def test_each_test_of_each_module_has_a_result(repo, build):
    repo.commit(JAVA | build())
    with project_of(repo) as opened:
        results = opened.results()
        broken = opened.tree({SOURCE: ("n / 0", "m / 2")})
        (failure,) = opened.check_runner.run(broken, ["shop.CartTest::halves"]).failures
        exits = opened.tree({SOURCE: ("return n / 0", "Runtime.getRuntime().halt(1); return 2")})
        assert opened.check_runner.run(exits, ["shop.CartTest::halves"]).failures
    assert statuses(results) == EXPECTED
    assert results["shop.CartTest::halves"].path == TEST
    assert places(results["shop.CartTest::halves"]) == [(TEST, 4), (SOURCE, 2)]
    assert (failure.kind, places(failure)) == ("load", [(SOURCE, 2)])
    assert "cannot find symbol" in failure.message
    assert not (Path.home() / ".cart").exists()


def test_maven_finds_what_came_from_a_mirror_and_names_what_is_missing(repo):
    need("mvn")
    packaging = "<packaging>pom</packaging>"
    folder = ".m2/repository/shop/base/1"
    in_home(
        {
            ".m2/settings.xml": SETTINGS,
            f"{folder}/base-1.pom": pom("base", packaging),
            f"{folder}/_remote.repositories": "base-1.pom>work=\n",
        }
    )
    execution = "<execution><phase>validate</phase><goals><goal>go</goal></goals></execution>"
    plugin = f"<plugin>{named('absent')}<executions>{execution}</executions></plugin>"
    build = f"<build><plugins>{plugin}</plugins></build>"
    repo.commit({"pom.xml": pom("all", f"<parent>{named('base')}</parent>{packaging}{build}")})
    with project_of(repo) as opened, pytest.raises(UsageError, match=r"cannot start.*shop:absent"):
        opened.results()


def test_downloads_are_lent_to_read_and_passwords_are_not(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADLE_USER_HOME", str(users := tmp_path / "gradle"))
    unpacked = "wrapper/dists/gradle-8.0-bin/abc"
    jars = [f"{users}/caches/modules-2/a.jar", f"{users}/{unpacked}/gradle-8.0/a.jar"]
    jars.append(f"{Path.home()}/.m2/repository/a.jar")
    in_home(dict.fromkeys(jars, "jar ") | {f"{users}/{unpacked}/gradle-8.0-bin.zip.ok": ""})
    in_home({".m2/settings.xml": SETTINGS, f"{users}/gradle.properties": "key=hunter2"})
    repo.commit({"build.gradle": ""})
    seen = (
        f"$GRADLE_RO_DEP_CACHE/modules-2/a.jar $GRADLE_USER_HOME/{unpacked}/*/a.jar ~/.m2/*/a.jar"
    )
    with project_of(repo) as opened:
        output = opened.context.sandbox.run(
            f"cat {seen}; for jar in {seen}; do echo changed > $jar; done;"
            f"touch $GRADLE_USER_HOME/{unpacked}/a.lck && ls $GRADLE_USER_HOME/{unpacked};"
            f"cat ~/.m2/*.xml {Path.home()}/.m2/*.xml {users}/*.properties ~/.gradle/*.properties",
            timeout=60,
        ).output
    assert output.startswith("jar jar jar ")
    assert "a.lck\ngradle-8.0\ngradle-8.0-bin.zip.ok" in output
    assert "<id>work</id>" in output
    assert "hunter2" not in output
    assert {Path(jar).read_text() for jar in jars} == {"jar "}
    assert not (users / unpacked / "a.lck").exists()


def test_failures_that_come_from_the_private_home_name_their_cause(repo):
    in_home({".gradle/gradle.properties": "publishUser = me\r\n"})
    repo.commit({"build.gradle": ""})
    messages = [f"Could not get unknown property '{name}'" for name in ("publishUser", "misspelt")]
    messages.append("expected:<[]> but was:<[Picked up JAVA_TOOL_OPTIONS: -Xmx1g -Duser.home=/h]>")
    results = {text: Result(id=text, status="failed", message=text) for text in messages}
    with project_of(repo) as opened:
        report = Report(tree=opened.base, results=results)
        causes = hampered(report, opened.context.sandbox, opened.context.store)
    assert list(causes) == [messages[0], messages[2]]
    assert "ORG_GRADLE_PROJECT_publishUser" in causes[messages[0]]


def test_which_builds_are_found(repo):
    in_home({".gradle/wrapper/dists/gradle-8.0-bin/abc/gradle-8.0-bin.zip.ok": ""})
    url = "distributionUrl=https\\://example.invalid/{}-bin.zip\r\n"
    folders = ("android", "both", "plain", "unused")
    repo.commit(
        {f"{folder}/src/test/java/ATest.java": "" for folder in folders}
        | dict.fromkeys(["android/build.gradle", "both/build.gradle.kts", "both/gradlew"], "")
        | dict.fromkeys(["both/pom.xml", "plain/pom.xml", "plain/module/pom.xml"], "")
        | dict.fromkeys(["unused/pom.xml", "unused/mvnw", "untested/pom.xml"], "")
        | {"both/gradle/wrapper/gradle-wrapper.properties": url.format("gradle-8.0")}
        | {"unused/.mvn/wrapper/maven-wrapper.properties": url.format("apache-maven-3.9.9")}
    )
    with project_of(repo) as opened:
        found = {c.folder: (c.command, c.runner) for c in opened.check_runner.checks}
    assert found == {
        "both": ("sh gradlew test", "gradle"),
        "plain": ("mvn test", "maven"),
        "unused": ("mvn test" if shutil.which("mvn") else "sh mvnw test", "maven"),
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pom.xml", "<plugin><artifactId>maven-surefire-plugin</artifactId>{}</plugin>{}"),
        ("build.gradle", "test {{\n    filter {{\n    }}\n    {}\n}}\njar {{\n    {}\n}}\n"),
        ("build.gradle.kts", "tasks.withType<Test> {{ {} }}\njar {{\n    {}\n}}\n"),
    ],
)
def test_only_the_settings_of_tests_count_as_such(name, text):
    def settings(*values):
        return settings_in(name, text.format(*values).encode(), [Check(command="./gradlew test")])

    assert settings("a", "a") == settings("a", "b") != settings("b", "a")
