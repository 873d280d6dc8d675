touch shipped
