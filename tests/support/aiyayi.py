"""A sample data folder of the dsh-aiyayi plugin, for the tests of its importer."""

from datetime import datetime

EVENING = int(datetime.fromisoformat("2026-11-08T13:05Z").timestamp()) * 10**6
FILES = {
    "memory.md": """# 记忆
> 核心记忆
> 可以直接编辑

- [2026-11-08 21:05] 用户｜用户｜早上只喝豆浆
<!-- 索引 -->
- [2026-11-08 21:05] looks like an entry
<!-- /索引 -->
- [] 我|说话简短
""",
    "memories/用户.md": "- [2026-11-08 21:05] uses ls | wc\n",
    "memories/用户/口味.md": "- [2026-11-08 21:05] 关系｜一起吃过火锅\n",
    "memories/事情/经验.md": "- [2026-11-08 21:05] 部署：\n- [x] 先备份\n再重启（详见 docs/a.md）\n",
    "docs/202611082105-部署.md": "正文\n",
    "rules.md": "# 规矩\n<!-- 注释 -->\n\n别啰嗦。\n- 半夜别叫他\n",
    "state.md": "[2026-11-08 21:05] 更新\n聊到一半\n明天继续\n",
    "wishes.json": '[{"id": 1, "at": "2026-11-08 21:05", "content": "问问他的猫", "done": false}]',
    "presence.json": '{"lastVisitAt": 1794143100000, "lastActiveAt": null}',
    "updates.json": "not read",
}


def write_files(folder, files, encoding="utf-8", line_end="\n"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.replace("\n", line_end).encode(encoding))
    return folder
