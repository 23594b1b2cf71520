"""Date phrases asked on Wednesday 2026-10-28. A range is `first..last`; a year left out is 2026."""

TODAY = "2026-10-28"
TABLE = {
    "10-28": ["今晚", "这周三", "周三", "tonight", "this Wednesday", "on Wednesday"],
    "10-27": ["昨天下午的会", "昨夜", "1天前", "last night", "a day ago", "yesterday's bug"],
    "10-26": ["前天晚上", "两天前", "本周一", "周一下午", "the day before yesterday", "two days ago", "26号"],
    "10-21": [
        "上周三",
        "上星期三",
        "上個禮拜三",
        "上周的周三",
        "上周3",
        "last Wednesday",
        "Wednesday last week",
        "Oct. 21st",
    ],
    "10-23": [
        "星期五",
        "马上周五了",
        "10月23日周五",
        "10.23号",
        "on 10/23",
        "23 October",
        "20261023",
        "Friday, October 23, 2026",
    ],
    "10-13": ["十五天前", "上上个星期二", "二〇二六年十月十三日", "26年10月13号"],
    "09-30": ["30号", "上月30日", "the 30th of last month"],
    "2025-10-29": ["10月29日", "october 29"],
    "2024-02-29": ["2月29日"],
    "2025-10-28": ["去年的今天", "today last year"],
    "10-19..10-25": ["上周一起吃饭", "上礼拜", "上周天气不错", "一周前", "a week ago"],
    "10-12..10-18": ["上上周", "两个星期前", "the week before last", "2 weeks ago"],
    "10-26..11-01": ["这周", "this week"],
    "10-24..10-25": ["上个周末", "last weekend", "周末"],
    "10-26..10-28": ["最近三天", "过去3天", "the past three days", "周一到周三", "since Monday", "周一以来"],
    "10-15..10-28": ["最近两周", "last 2 weeks"],
    "09-29..10-28": ["最近一个月", "past month"],
    "09-21..09-30": ["上个月底", "上月末", "9月下旬", "上个月的月底", "late September", "the end of last month"],
    "10-01..10-10": ["这个月初", "月初", "十月上旬", "early October", "beginning of this month"],
    "10-11..10-20": ["10月中", "mid-October"],
    "02-21..02-28": ["二月底"],
    "08-01..08-31": ["上上个月", "两个月前", "八月份", "in August", "2 months ago", "2026/8", "Aug 2026"],
    "2025-11-01..2025-11-30": ["11月", "去年十一月", "last November", "November"],
    "2025-10-01..2025-10-31": ["last October", "October last year"],
    "05-01..05-31": ["in May", "May 2026"],
    "03-02..03-05": ["3月2号到5号", "3月2-5日", "March 2-5", "between March 2 and March 5", "from March 2 to 5, 2026"],
    "03-01..05-31": ["今年春天", "3到5月", "三月至五月", "this spring", "from March to May"],
    "10-20..10-30": ["10月20日到10月30日"],
    "2025-12-28..2026-01-03": ["12月28日到1月3日"],
    "2025-12-01..2026-02-28": ["冬天", "2025年冬", "last winter", "winter 2025"],
    "06-01..08-31": ["今年夏天", "last summer"],
    "07-01..09-30": ["上个季度", "第三季度", "Q3 2026", "last quarter", "2026年Q3"],
    "2025-07-01..2025-12-31": ["去年下半年", "second half of 2025"],
    "2024-01-01..2024-12-31": ["前年", "两年前", "2024年", "in 2024", "two years ago", "2024"],
    "2025-01-01..2025-12-31": ["去年春节", "last year"],
    "03-21 03-23": ["3月21日和23日", "March 21 and March 23"],
    "": [
        "之前天气很好",
        "目前天数不够",
        "地铁2号线",
        "5号电池",
        "十三月",
        "4月31日",
        "三天的假期",
        "一周三次",
        "每周三开会",
        "端口 8080",
        "v2.10.7",
        "192.168.1.10",
        "1/2 杯",
        "RTX 2080",
        "分辨率 1920x1080",
        "成本周期",
        "三日游",
        "Spring Boot",
        "this may be wrong",
        "the last time",
        "every Monday",
        "fall asleep",
        "5 days of rain",
        "I sat in the sun",
        "E2026",
    ],
}


def _day(text):
    return text if len(text) == 10 else f"2026-{text}"


CASES = [
    {
        "q": query,
        "today": TODAY,
        "dates": [{"from": _day(r.split("..")[0]), "to": _day(r.split("..")[-1])} for r in ranges.split()],
    }
    for ranges, queries in TABLE.items()
    for query in queries
]


class EmptyIndex:
    """A diary with no days, so that a date is read by the grammar alone."""

    units = ()

    def lookup(self, text, prefix=False):
        return {}
