"""Function words of the major languages. They are indexed like any word, but left out of rankings and topics."""

from textlode.analysis.folding import normalize

_LISTS = {
    "english": """a about above after again against all also am an and any are aren't as at be because been before
        being below between both but by can cannot can't could couldn't did didn't do does doesn't doing don't during
        each for from further had hadn't has hasn't have haven't having he her here hers herself him himself his how i
        i'd i'll i'm i've if in into is isn't it it's its itself me more most must my myself no nor not of on once only
        or other our ours ourselves over own same shall she should so some such than that that's the their theirs them
        themselves then there there's these they they're this those through to too under until upon very was wasn't we
        we're were weren't what when where whether which while who whom whose why with within without won't would you
        you're your yours yourself""",
    "german": """aber alle allem allen aller alles als also am an auch auf aus bei beim bin bis bist da damit dann das
        dass dein dem den denn der des dich die dies diese diesem diesen dieser dieses dir doch dort du durch ein eine
        einem einen einer eines er es euch für gegen habe haben hat hatte hatten hier ich ihm ihn ihnen ihr ihre ihrem
        ihren ihrer im in ins ist ja kann kein keine können man mein meine mich mir mit muss nach nicht noch nun nur ob
        oder ohne schon sehr sei sein seine seinem seinen seiner sich sie sind so soll sondern über um und uns unter vom
        von vor war waren was weil welche wenn wer werde werden wie wieder wir wird wo worden wurde wurden würde zu zum
        zur zwischen""",
    "french": """à afin ai ainsi alors au aussi aux avaient avait avec avez avoir avons c'est car ce cela celle celui
        ces cet cette ceux chez comme d'un d'une dans de des donc dont du elle elles en entre es est et étaient était
        être eux il ils j'ai je la le les leur leurs lui ma mais me même mes moi mon n'est ne ni nos notre nous on ont
        ou où par pas plus pour qu'elle qu'il quand que quel quelle qui sa sans se sera ses si soit son sont sous suis
        sur ta te tes toi ton tous tout toute toutes très tu un une vers vos votre vous y""",
    "spanish": """a al algo ante antes aquí así como cómo con contra cual cuando de del desde donde durante e el él ella
        ellas ellos en entre era eran es esa ese eso esos esta está están estas este esto estos fue fueron ha había han
        hasta hay he la las le les lo los más me mi mis muy ni no nos nosotros o otra otro otros para pero por porque
        que qué quien se ser si sí sido sin sobre son su sus también te tiene todo todos tu un una uno unos y ya yo""",
    "portuguese": """a à ao aos aquela aquele as às até com como da das de dela dele depois do dos e é ela elas ele eles
        em entre era essa esse esta está este eu foi foram há isso isto já lhe mais mas me mesmo meu minha muito na não
        nas nem no nos nós num numa o onde os ou para pela pelas pelo pelos por porque qual quando que quem são se sem
        ser seu seus só sobre sua suas também te tem têm ter um uma você""",
    "italian": """a ad agli ai al alla alle allo anche che chi ci come con cui da dai dal dalla degli dei del della
        delle dello di dove e è ed era erano essere fra gli ha hanno ho i il in io la le lei lo loro lui ma mi mia mio
        ne negli nei nel nella nelle noi non o per perché più quale quando quella quello questa questi questo se si sia
        sono su sua sue sui sul sulla suo suoi ti tra tu tutti tutto un una uno vi voi""",
    "dutch": """aan al alle als ben bij daar dan dat de deze die dit door dus een en er geen had heb hebben heeft hem
        het hier hij hoe hun ik in is je kan kunnen maar me meer men met mij mijn na naar niet nog nu of om omdat onder
        ons ook op over te tegen toch toen tot u uit uw van veel voor waar waren was wat we wel werd wie wij worden
        wordt zal ze zich zij zijn zo zonder zou""",
    "swedish": """alla att av blev bli blir de dem den denna deras dess det detta dig din du då där efter eller en er
        ett från för ha hade han hans har henne hon honom hur här i inom inte jag kan man med mellan men mig min mot
        mycket ni nu när och om oss på sedan sig sin sina ska skulle som så till under upp ut utan vad var vara varit
        vem vi vid vilken vår än är över""",
    "danish": """af alle at blev blive bliver da de dem den denne der deres det dette dig din du efter eller en end er
        et for fra ham han hans har havde have hende her hos hun hvad hvis hvor i ikke ind jeg kan kunne man med meget
        men mig min mod ned noget nu når og også om op os over på sig sin skal som så til ud under var ved vi vil ville
        være været""",
    "norwegian": """alle at av bare ble bli blir da de deg dem den denne der deres det dette din du eller en enn er et
        etter for fra før ha hadde han hans har henne her hun hva hvem hvis hvor i ikke inn jeg kan kunne man med meg
        mellom men min mot noe noen nå når og også om opp oss over på seg sin skal som så til ut uten var ved vi vil
        ville være vært å""",
    "finnish": """ei eivät että he heidän hän hänen ja jo joka jonka jos jotka kanssa koska kuin kun kuka me meidän mikä
        minä minun mitä mukaan mutta myös ne niin nyt nämä ole olen olet oli olisi olivat olla ollut on ovat se sekä sen
        siinä siitä sinä sitä tai te tuo tämä tämän tässä vaan vai vaikka vain yli""",
    "russian": """а без бы был была были было быть в вам вас весь во вот все всё вы где да для до его ее её ей если есть
        еще ещё же за и из или им их к как когда кто ли меня мне мы на над нас не него нет ни них но ну о об он она они
        оно от по под при с себя со так также там то того только тот ты у уже чем что чтобы эта эти это этого этот я""",
    "polish": """a aby ale bez bo by był była było były być co czy dla do gdy gdzie go i ich im ja jak jako je jego jej
        jest jeszcze jeśli już kiedy kto która które który lub ma mi mnie my na nad nie o od on ona one oni oraz po pod
        przed przez przy się są ta tak także te tego tej ten też to tu ty tylko tym u w we więc z za ze że""",
    "czech": """a aby ale ani až bez by byl byla bylo být co do ho i já jak jako je jeho jejich její jen ještě již jsem
        jsme jsou k kde kdo když která které který mezi mi my na nad ne nebo není než o od on ona oni po pod podle pro
        proto před při s se si ta tak také ten tento to tu ty u už v ve však z za ze že""",
    "hungarian": """a aki amely ami amikor az azt be csak de egy el én és ez ezt fel ha hanem hogy így is itt ki között
        le lesz már meg még mert mi mint nagyon nem nincs ő ők ott pedig s sem szerint te úgy után vagy van volt""",
    "romanian": """a acest această acel ai al ale am ar are au ca că care ce cel cu cum când dacă dar de din după ea ei
        el ele este eu fi fie fost iar în între la le lor lui mai noi nu o pe pentru prin până sa sau se să sunt și şi
        tu un unei unui va voi""",
    "turkish": """ama ancak bana ben beni benim bir biz bu bunu çok çünkü da daha de değil diye en gibi hem hep her hiç
        için ile ise kadar ki kim mı mi mu mü nasıl ne neden o olan olarak onlar onu onun sen siz sonra şey şu ve veya
        ya yani""",
    "greek": """αλλά αν από αυτά αυτή αυτό αυτός για δεν είναι ένα ένας η ή ήταν θα και κατά μας με μετά μη μια μου να
        ο οι όπως όταν ότι που προς πως σε στα στη στην στις στο στον τα τη την της τι τις το τον του τους των ως""",
    "indonesian": """ada adalah agar akan anda apa atau bagi bahwa bisa dalam dan dapat dari dengan di dia hanya ia ini
        itu jika juga kami karena ke kepada kita lebih maka masih mereka namun oleh pada para saya sebagai sebuah sudah
        telah tersebut tetapi tidak untuk yang""",
    "arabic": """أن أو أي إذا إلى إن التي الذي الذين بعد بين به تلك ثم حتى ذلك على عليه عن عند غير في فيه قبل قد كان
        كانت كل كما لا لكن لم لن له ما مع من منذ هذا هذه هل هم هو هي و وقد""",
    "hindi": """अपने आप इस इसके उन उनके उस एक और कर का कि किया की कुछ के को कोई गया जब जो तक तो था थी थे ने नहीं पर भी
        में मैं यह या ये लिए लेकिन वह वे साथ से हम ही हुआ है हैं हो""",
}
_LISTS |= {"porter": _LISTS["english"], "dutch_porter": _LISTS["dutch"]}


def stop_list(language: str) -> frozenset[str]:
    """A language's stop words, normalised. Empty for a language that has no list."""
    return frozenset(map(normalize, _LISTS.get(language, "").split()))
