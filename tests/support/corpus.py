"""A small diary for the search tests."""

from support.user import said

ROWS = [
    said("2026-03-02", "给useEffect加了依赖数组，config.toml也改了，E0502还在"),
    said("2026-03-03", "和爸爸去医院复查了膝盖，医生说恢复得不错"),
    said("2026-04-10", "這個軟體的記憶體佔用太高了"),
    said("2026-04-11", "We met at the Café Zürich and I bought two paintings"),
    said("2026-04-12", "𠮷野家的牛丼、ラーメン、김치찌개 и борщ"),
    said("2026-05-01", "我的猫把杯子推下了桌子"),
    said("2026-05-02", "red apples and green pears"),
    said("2026-05-03", "green apples and red pears"),
    said("2026-06-01", "部署又失败了，部署脚本少了权限，部署回滚了"),
    said("2026-09-15", "预算会议开到很晚", title="季度规划"),
    said("2026-10-20", "部署之前先跑了一遍测试"),
    said("2026-10-21T09:00", "早上整理了邮件"),
    said("2026-10-21T15:00", "把摘要换成分块合并"),
    said("2026-10-22", "预算批下来了"),
    said("2026-10-30", "未来的预算"),
]
