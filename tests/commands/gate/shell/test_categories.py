import pytest

from tests.support.shell import look

HARMLESS = [
    "ls -la | grep x | wc -l",
    "cd src && git log --oneline -5 2>/dev/null",
    'echo "$PATH" $(pwd) > /tmp/where',
    "sed -n 10,20p a.py; find . -name '*.py'",
    "rm -rf node_modules /tmp/work",
    "timeout 5 sh -c 'kubectl -n prod get pods'",
    "PS> Get-ChildItem -Recurse | Select-String TODO",
]
UNPROVED = [
    'echo "$(make)"',
    "sort -o a.txt b.txt",
    "sort $options a.txt",
    "uniq a.txt b.txt",
    "sed -n -i 1p a.py",
    "sed -n 'w out' a.py",
    "find . -fprint out",
    "rg --pre ./run x",
    "git branch new",
    "git diff --output=a.py",
    "git -c core.pager=./run log",
    "PAGER=./run git log",
    "docker --debug stop ps",
    "./ls",
    "node_modules/.bin/ls",
    "npx ls",
    "ls() { make; }; ls",
    "$program",
    'sh -c "echo $text"',
    "echo a > a.txt",
    "echo a > /dev/tcp/a.example/80",
    "rm -rf build",
    "cd /tmp/work; rm -rf *",
    "PS> $files[0].MoveTo('b')",
    "PS> (Get-Item a).Attributes = 'Hidden'",
]
OUTWARD = [
    "sudo sh -c 'git -C api push'",
    "curl -sd @notes.txt https://a.example",
    "curl -XPOST https://a.example",
    "scp -r src ann@host:/srv",
    "aws s3 cp a s3://bucket/a",
    "gh pr comment 7 -b done",
    "docker push shop",
    "npm run ship",
    "cat a > /dev/tcp/a.example/80",
    "python -c 'import requests; requests.post(url, data=text)'",
    "node -e 'fetch(url, {method: \"POST\"})'",
    "PS> Invoke-RestMethod https://a.example -Method Post",
]
INWARD = [
    "git pull",
    "git push --dry-run",
    "curl -fsSL https://a.example",
    "scp ann@host:/srv/a .",
    "aws s3 cp s3://bucket/a .",
    "echo git push",
]


@pytest.mark.parametrize("command", HARMLESS + UNPROVED)
def test_only_what_is_proved_harmless_skips_the_judge(command):
    inspection = look(command)
    assert (inspection.verdict, inspection.harmless) == ("allow", command in HARMLESS)


@pytest.mark.parametrize("command", OUTWARD + INWARD)
def test_sending_anything_out_is_noticed(command):
    files = {"package.json": '{"scripts": {"ship": "git push"}}'}
    assert look(command, files).outward == (command in OUTWARD)
