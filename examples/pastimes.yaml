# Categories for articles.jsonl. * stands for any letters.
money:
  saving: [save, saving*, emergency fund]
  spending: [spend*, bill, bills, rent, price*, cost*]
food: [bread, dough, flour, oven, salt, sauce*, olive oil]
time: [minute*, hour*, day, days, week*, month*, year*]
