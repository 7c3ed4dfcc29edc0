"""The words of scripts that are written without spaces, and of Korean, which joins particles to its words."""

import re
from functools import cache

from textlode.analysis.folding import normalize

_CHINESE = """的 了 在 是 和 与 與 及 或 而 但 也 都 就 还 還 又 再 才 很 更 最 太 不 没 沒 没有 沒有 有 为 為 以 于
    於 对 對 从 從 向 到 把 被 给 給 让 讓 由 将 將 会 會 能 可 要 得 地 着 著 过 過 之 其 所 等 个 個 些 这 這 那
    该 該 此 各 每 某 我 你 您 他 她 它 们 們 我们 我們 你们 你們 他们 他們 她们 她們 它们 它們 自己 我的 你的 他的
    她的 它的 吗 嗎 呢 吧 啊 呀 嘛 并 並 且 则 則 却 卻 即 如 若 因 当 當 已 只 仅 僅 上 下 中 内 內 里 裡 后 後 前
    时 時 来 來 去 一 这个 這個 那个 那個 这些 這些 那些 这种 這種 这样 這樣 那样 那樣 这里 這裡 那里 那裡 这是 這是
    一个 一個 一些 一种 一種 什么 什麼 怎么 怎麼 如何 为什么 為什麼 哪 哪些 谁 誰 其他 其它 其中 所有 任何 以及 并且
    並且 而且 或者 还是 還是 但是 可是 然而 不过 不過 虽然 雖然 尽管 儘管 因为 因為 所以 因此 由于 由於 如果 那么
    那麼 然后 然後 于是 於是 对于 對於 关于 關於 根据 根據 通过 通過 为了 為了 作为 作為 除了 之后 之後 之前 之间
    之間 以后 以後 以前 已经 已經 正在 可以 可能 能够 能夠 应该 應該 必须 必須 不是 就是 也是 都是 而是 只是 只有
    还有 還有 不会 不會 不能 是否 非常 此外 例如 同时 同時 为止 以来 以來 的是 的话 的話 中的 上的 是在 是一 也有
    都有 也在 都在 不同 许多 許多 很多 仍然 甚至 直到"""
_JAPANESE = """から まで より など だけ しか ほど ので のに でも では には とは にも への との での こと もの ため
    よう とき ところ これ それ あれ どれ この その あの どの ここ そこ どこ これら それら こちら する した して
    しない します しま しょう され さん される された させる せる せん れる れた れて られ られる られた ある あり
    あっ あります ありま いる いた いて いま いない おり なる なり なっ なら ない なく なか なけれ なければ です
    でし でした ます まし ました ません だっ った って てい てく ている である であり でき できる できない できま
    くだ ください さい たい たら たり れば ても また または および そして しかし ただし さらに つまり あるいは
    もしくは という として について による によって により において における に対して に関する とともに ような
    ように すべて すでに まだ もう とても かどうか そう どう なぜ いう いく くる 私 僕 彼 彼女 のみ に対する 及び
    又は 為 事 時 的"""
_JAPANESE_PARTICLES = "が は も の に と か ね よ から ので けど"  # ICU leaves these on some function words
_THAI = """ที่ และ ของ ใน การ ความ เป็น ได้ มี ไม่ ให้ ว่า จะ กับ แต่ หรือ โดย จาก ไป มา นี้ นั้น ก็ ยัง แล้ว อยู่ คือ ซึ่ง เพื่อ เมื่อ ถ้า หาก
    เพราะ จึง ด้วย ต่อ ถึง แก่ แห่ง บน ตาม อย่าง เช่น ทั้ง ทุก บาง อื่น ต่าง กัน ถูก เคย กำลัง ต้อง อาจ ควร สามารถ มาก กว่า ที่สุด ขึ้น ลง
    ออก เข้า ไว้ อีก เพียง เท่านั้น เลย นะ ครับ ค่ะ คะ ฉัน ผม เรา คุณ เขา เธอ มัน พวก พวกเขา ตน ใคร อะไร ไหน ใด อย่างไร ทำไม เหล่า
    นี่ นั่น ระหว่าง สำหรับ เกี่ยว เกี่ยวกับ เนื่องจาก ตั้งแต่ หลัง ก่อน ขณะ จน แม้ ดัง ดังนั้น ทำให้ ทำ อัน ผู้ ส่วน หนึ่ง หลาย ณ ๆ ฯ ต่างๆ อื่นๆ
    ทั้งหมด หลังจาก นอกจาก ไม่มี ไม่ได้ ทาง ตัว แบบ"""
_LAO_KHMER_BURMESE = """ແລະ ຂອງ ໃນ ທີ່ ການ ຄວາມ ເປັນ ໄດ້ ມີ ບໍ່ ໃຫ້ ວ່າ ຈະ ກັບ ນີ້ ແມ່ນ និង នៃ របស់ នៅ ក្នុង ដែល ជា បាន មាន មិន នេះ
    នោះ ការ ទៅ ពី ថា នឹង သည် ကို ၏ နှင့် များ တွင် မှ သော ဖြစ် ပါ က မှာ ရှိ ခဲ့ တဲ့ တယ်"""
_KOREAN = """이 그 저 것 수 등 및 때 중 더 안 못 잘 또 좀 즉 나 너 내 제 우리 저희 그녀 그것 이것 여기 거기 이런
    그런 어떤 모든 다른 같은 같이 각 한 두 매우 아주 너무 정말 가장 이미 다시 모두 함께 바로 또는 또한 혹은 그리고
    그러나 하지만 그래서 그런데 따라서 때문 위해 위한 대해 대한 통해 따라 의해 관한 경우 있다 있는 있고 있을 있어
    있어요 있으며 있으면 있었다 있습니다 없다 없는 없이 없음 없습니다 않다 않으면 있는지 후 않는 않은 않고 않음
    않는다 않았다 않습니다 않았습니다 아닌 아니다 아닙니다 것이 것은 것을 것이다 것입니다 나는 저는 내가 제가 그는
    그가 그의 이는 이를 수는 수도 등의 등을 등이"""

# What Korean joins to a noun. Some particles have one form after a consonant, and another after a vowel.
_AFTER_CONSONANT = "이 은 을 과 과의 과는 으로 으로는 으로서 으로써 으로부터 이나 이라는 이라고 이란 이었다 이에요"
_AFTER_VOWEL = "가 는 를 와 와의 와는 라는 라고 였다 예요"
_AFTER_VOWEL_OR_L = "로 로는 로서 로써 로부터"
_AFTER_ANY = """의 에 도 만 에서 에는 에도 에서는 에서도 에서의 에게 에게는 께서 부터 까지 보다 처럼 마다 만을 들
    들이 들은 들을 들의 들과 들에게 들도 이다 이며 이고 입니다 적인 적으로 하다 한다 하는 하고 하여 하며 하면 하지
    하기 하게 하려면 하였다 하세요 하십시오 해서 해야 해요 했다 했고 했던 했어요 했습니다 합니다 한 할 함 되다 된다
    되는 되고 되어 되면 되지 되었다 되었습니다 됐다 됩니다 된 될 됨"""
_ENDINGS = {
    ending: finals
    for endings, finals in (
        (_AFTER_CONSONANT, range(1, 28)),
        (_AFTER_VOWEL, (0,)),
        (_AFTER_VOWEL_OR_L, (0, 8)),
        (_AFTER_ANY, range(28)),
    )
    for ending in endings.split()
}  # the final consonants that each may follow, as Unicode numbers them
_AFTER_ONE_SYLLABLE = frozenset(ending for ending in _ENDINGS if len(ending) > 1) | set("은는을를에")
_NOUNS = """주의 고양이 어린이 원숭이 호랑이 놀이 마을 가을 노을 결과 효과 학과 정도 속도 온도 반도 도로 경로 제한
    권한 역할 포함 전문가"""
_NOUN_ENDS = tuple(_NOUNS.split())  # common nouns that only seem to end in a particle
# The characters that Chinese spells foreign names with.
_SOUNDS = (
    "阿埃艾爱愛安奥奧巴班邦保鲍贝貝本比彼宾波伯博勃布查茨达達戴丹道德登迪蒂丁顿頓多厄恩尔爾法凡菲费費芬佛夫弗福冈戈"
    "哥格根古哈海汉赫亨华霍基吉加贾杰傑金卡凯凱康考柯科克肯库奎拉莱萊赖兰蘭朗劳勒雷黎里利莉列林琳卢盧鲁魯路伦倫罗羅"
    "洛马馬玛迈麦麥曼梅蒙米敏摩莫默姆穆纳納娜奈内尼妮涅宁纽诺諾欧帕潘佩皮珀普齐奇乔切琼瑞萨薩塞赛桑瑟森沙莎什施舒斯"
    "丝松苏蘇索塔泰坦汤特提图托瓦万威韦韋维維温沃乌伍西希锡谢辛休逊遜雅亚亞耶伊扎泽詹兹茲佐"
)
# ICU cuts a word that it does not know into pieces. These belong together: the sounds of a name in Chinese, and
# in katakana or Thai a word and what cannot stand alone.
_PIECES = re.compile(
    f"(?<= )(?:[{_SOUNDS}]+(?: [{_SOUNDS}]+)+|[ァ-ー]+(?: (?:[ァ-ー]|[ンッーァィゥェォャュョ][ァ-ー]+))+"
    "|[ก-๎]+(?: (?:[ก-ฒด-ฮ]|[ก-ฮ]{1,2}์))+)(?= )"
)
_HANGUL = re.compile("[가-힣]+")
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_INSERTED_SPACE = re.compile(f"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])| (?=[가-힣]+)")


@cache
def function_words() -> frozenset[str]:
    """The stop words of these scripts. A lone hiragana is a particle, or the end of a verb."""
    listed = " ".join([_CHINESE, _JAPANESE, _THAI, _LAO_KHMER_BURMESE, _KOREAN]).split()
    joined = [word + particle for word in _JAPANESE.split() for particle in _JAPANESE_PARTICLES.split()]
    return frozenset(map(normalize, [*listed, *joined, *_ENDINGS, *map(chr, range(0x3041, 0x3097))]))


def break_runs(runs: list[str]) -> list[str]:
    """The words of some runs of letters, by ICU's dictionaries. Joined, they give the runs again."""
    from icu4py.breakers import WordBreaker

    split = cache(_without_ending)
    lines = _HANGUL.sub(lambda word: split(word[0]), "\n".join(runs))
    words = _PIECES.sub(lambda pieces: pieces[0].replace(" ", ""), " ".join(["", *WordBreaker(lines, "und"), ""]))
    return words.split()


def _without_ending(word: str) -> str:
    """A Korean word, with a line feed before its particle if it has one."""
    if word in function_words() or word.endswith(_NOUN_ENDS):
        return word
    for cut in range(max(len(word) - 5, 1), len(word)):
        ending, final = word[cut:], (ord(word[cut - 1]) - ord("가")) % 28
        if final in _ENDINGS.get(ending, ()) and (cut > 1 or ending in _AFTER_ONE_SYLLABLE):
            return f"{word[:cut]}\n{ending}"
    return word


def as_written(phrase: str) -> str:
    """Words that were joined by spaces, without those that their script does not write, and with Thai's and Lao's AM.

    Normalising takes that vowel apart.
    """
    if phrase.isascii():
        return phrase

    def kept(space: re.Match[str]) -> str:
        korean = _HANGUL.match(phrase, space.end())
        return " " if korean and korean[0] not in _ENDINGS else ""

    return _INSERTED_SPACE.sub(kept, phrase).replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
